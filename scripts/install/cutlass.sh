#!/usr/bin/env bash
# CUTLASS, and the CUDA headers that it includes, for the test of the tensor cores' layouts. They stay in the ignored cache.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/install/conda-environment.bash

conda_environment cutlass --no-deps cutlass=4.3.5 cuda-{cudart-dev,crt-dev,cccl}_linux-64=12.4
