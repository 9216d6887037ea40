#!/bin/sh
# Tests every GPU of some nodes at once, and names the odd ones out.
# Exits 1 if a node is odd, missing or not ready, even if all fail alike.
#   sweep.sh 'gpu[001-500]' 8 [--level standard ...]
nodes=${1:?usage: sweep.sh NODES GPUS_PER_NODE [CHECK OPTION...]}
gpus=${2:?usage: sweep.sh NODES GPUS_PER_NODE [CHECK OPTION...]}
shift 2
gpu_doctor=${GPU_DOCTOR:-/opt/gpu-doctor/gpu-doctor}

# Copies are timed from the CPUs nearest each GPU, so the check needs all of a node's CPUs and no binding.
# That takes salloc, because `srun --exclusive` reserves them all but gives its task only one.
# Inside a job, the sweep uses what the job was given.
allocated() {
  if [ -n "$SLURM_JOB_ID" ]; then "$@"; else salloc --nodelist="$nodes" --gres="gpu:$gpus" --exclusive "$@" </dev/null; fi
}

# A node that is not ready exits 1, which must not end the others' checks.
allocated srun --nodelist="$nodes" --ntasks-per-node=1 --gres="gpu:$gpus" --cpu-bind=none \
  --label --kill-on-bad-exit=0 --wait=0 "$gpu_doctor" --json "$@" |
  "$gpu_doctor" compare - --expect "$nodes"
