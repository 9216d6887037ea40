#!/bin/sh
# Turns Slurm's numbers for a job's GPUs, such as 0,2, into a value for CUDA_VISIBLE_DEVICES in PCI order.
# Slurm counts the device files that gres.conf gives it, which may leave GPUs out or follow another order.
set -ef
export LC_ALL=C

# One device file a line, in Slurm's order. A record may hold a range of files, or several files for one GPU.
files=$(
  "${SLURMD:-slurmd}" -G -N "$SLURMD_NODENAME" 2>&1 |
    sed -n 's/.*Gres Name=gpu .*Count=\([0-9]*\) .*File=\([^ ]*\).*/\1 \2/p' |
    while read -r count range; do scontrol show hostnames "$range" | head -n "$count"; done
)

# The N of each GPU's /dev/nvidiaN, in PCI order: the driver names these folders after the GPUs' addresses.
minors=$(
  set +f
  for information in /proc/driver/nvidia/gpus/*/information; do
    awk '/^Device Minor:/ { minor = $3 } /^GPU Excluded:/ { excluded = $3 }
      END { if (excluded != "Yes") print minor }' "$information"
  done
)

gpus=
IFS=,
for gpu in $1; do
  case $gpu in
    *[!0-9]*) ;; # A UUID needs no translation.
    *)
      file=$(printf '%s\n' "$files" | sed -n "$((gpu + 1))p")
      [ -n "$file" ] || exit 1
      line=$(printf '%s\n' "$minors" | grep -Fnx -- "${file##*/nvidia}")
      gpu=$((${line%%:*} - 1))
      ;;
  esac
  gpus=${gpus:+$gpus,}$gpu
done
echo "$gpus"
