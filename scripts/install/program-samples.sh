#!/usr/bin/env bash
# Downloads the real GPU packages that the tests of --program read, into .cache. None is ever run, and
# each keeps its own licence: never commit or ship them. Needs micromamba and npm.
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/install/conda-environment.bash
mkdir -p .cache/sample-npm

npm_package() {
  local folder=.cache/sample-npm/${1%@*} work
  [[ -d $folder ]] && return
  work=$(mktemp -d .cache/.work-XXXXXX)
  tar -xzf "$work/$(npm pack --silent --ignore-scripts --pack-destination "$work" "$1")" -C "$work"
  mkdir -p "$(dirname "$folder")"
  mv "$work/package" "$folder"
  rm -rf "$work"
}

npm_packages() {
  for package in @node-llama-cpp/win-x64-cuda@3.21.1 onnxruntime-node@1.31.1; do
    npm_package "$package"
  done
}

npm_packages &
downloads=$!
conda_environment sample-tools cuda-cuobjdump=13.2.51 patchelf
# The -dev packages hold stubs with the real names and symbols, in place of libraries of several gigabytes.
conda_environment sample-nvjpeg --no-deps libnvjpeg=12.4.0.76
conda_environment sample-cuda-12 --no-deps libcusparse=12.3.1.170 libnvjitlink=12.4.127 \
  cuda-cudart_linux-64=12.4.127 libcublas-dev=12.4.5.8
conda_environment sample-cuda-13 --no-deps cuda-cudart_linux-64=13.1.80 'libcublas-dev=13.2.*'
conda_environment sample-old-nvjitlink --no-deps libnvjitlink=12.1.105
CONDA_OVERRIDE_CUDA=12.6 conda_environment sample-onnxruntime --no-deps python=3.12 onnxruntime=1.22.0=py312hadc37f1_200_cuda
conda_environment sample-ffmpeg --no-deps 'ffmpeg=7.1.1=gpl*'
wait "$downloads"
