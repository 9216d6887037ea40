#!/bin/sh
# Tests a job's GPUs before it starts, and drains the node for a hardware or driver fault. In slurm.conf:
#   Prolog=/opt/gpu-doctor/examples/slurm/prolog.sh
# Slurm sets no PATH. Add the folder of scontrol and slurmd if yours are elsewhere.
PATH=/usr/local/bin:/usr/local/sbin:/usr/bin:/usr/sbin:/bin
gpu_doctor=${GPU_DOCTOR:-/opt/gpu-doctor/gpu-doctor}
# The driver and Fabric Manager may still be starting for this long after boot.
boot_grace_seconds=300

IFS=. read -r seconds_since_boot _ </proc/uptime
[ "$seconds_since_boot" -ge "$boot_grace_seconds" ] || exit 0

# A Prolog runs outside the job's cgroup and can reach every GPU, so hide the other jobs'.
gpus=${CUDA_VISIBLE_DEVICES:-$SLURM_JOB_GPUS}
[ -n "$gpus" ] || exit 0
# The look-up enters the driver. If that is wedged, the check must still run, and Slurm's own numbers will do.
if in_pci_order=$(timeout -s KILL 10 "$(dirname "$0")/job-gpus.sh" "$gpus" 2>/dev/null); then
  gpus=$in_pci_order
else
  logger -t gpu-doctor "the Prolog could not look up the job's device files, and takes GPUs $gpus in PCI order"
fi
export CUDA_VISIBLE_DEVICES="$gpus" CUDA_DEVICE_ORDER=PCI_BUS_ID

# If another user's MPS server is running, CUDA would wait for that user's jobs to end, which looks like a hang.
export CUDA_MPS_PIPE_DIRECTORY=/nonexistent

reason=$("$gpu_doctor" --python none --step-timeout 20s --timeout 3m --fail-on hardware,driver --format line)
status=$?

# Any status but 0 from a Prolog drains the node. A busy GPU, a time-out or a mistake in this file must not.
if [ "$status" -ne 1 ] || [ -z "$reason" ]; then
  [ "$status" -eq 0 ] || logger -t gpu-doctor "the Prolog's check did not run: status $status"
  exit 0
fi

# Without a reason of our own, Slurm would record only "Prolog error".
scontrol update NodeName="$SLURMD_NODENAME" State=DRAIN Reason="$reason"
exit 1
