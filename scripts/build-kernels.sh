#!/usr/bin/env bash
# Compiles native/kernels/*.cu to PTX, into DIR (default: the committed native/kernels/ptx).
# clang 19 writes the same bytes every time, at PTX versions that driver 470 accepts; nvcc cannot.
set -euo pipefail
cd "$(dirname "$0")/../native/kernels"
out=${1:-ptx}

compile() {
  clang++-19 -x cuda -std=c++17 --cuda-device-only -nocudainc -nocudalib --cuda-path=/nonexistent \
    --cuda-gpu-arch="$2" --cuda-feature="+$3" -O2 -ffp-contract=off -fno-verbose-asm \
    -Wall -Wextra -Werror -S "$1.cu" -o "$out/$1.ptx"
}

compile core sm_50 ptx63
compile memory sm_50 ptx63
compile compute sm_50 ptx63
compile compute_sm75 sm_75 ptx65
compile compute_sm80 sm_80 ptx70
compile matrix_product sm_80 ptx70
