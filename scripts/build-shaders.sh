#!/usr/bin/env bash
# Compiles native/shaders to SPIR-V, as lists of words that C++ includes. An argument names another folder for them.
set -euo pipefail
cd "$(dirname "$0")/../native/shaders"
out=${1:-.}
binary=$(mktemp)
trap 'rm -f "$binary"' EXIT
for shader in picture.vert picture.frag; do
  glslangValidator --quiet -g0 --target-env vulkan1.0 -o "$binary" "$shader"
  spirv-val --target-env vulkan1.0 "$binary"
  od -An -v -tx4 -w32 "$binary" | sed -E 's/ ([0-9a-f]{8})/0x\1,/g' >"$out/$shader.inc"
done
