#!/bin/sh
# Checks every GPU node once, in kubectl's current namespace, and names the odd ones out.
# Exits 1 if a node is odd, missing or not ready, even if all fail alike.
manifest=$(dirname "$0")/sweep.yaml
gpu_doctor=${GPU_DOCTOR:-gpu-doctor}

kubectl create --filename "$manifest" >&2 || exit 2
trap 'kubectl delete --filename "$manifest" >&2' EXIT
trap 'exit 130' INT TERM

# A node that does not finish in time is listed as missing.
kubectl rollout status --filename "$manifest" --timeout=5m >&2
nodes=$(kubectl get nodes --selector nvidia.com/gpu.present=true --output name)
kubectl logs --selector app=gpu-doctor-sweep --container check --prefix --tail=-1 --ignore-errors |
  "$gpu_doctor" compare - --expect "$nodes" "$@"
