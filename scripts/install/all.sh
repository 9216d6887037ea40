#!/usr/bin/env bash
# Installs all that the linters and the optional suites need. Run it as root, on x64 Debian 12, with micromamba.
set -euo pipefail
cd "$(dirname "$0")"

./build-tools.sh
DEBIAN_FRONTEND=noninteractive xargs apt-get install -qq --no-install-recommends <debian-packages.txt >/dev/null
printf './%s.sh\n' packages nvidia-libraries cuda-tools cutlass program-samples release-tests release-compilers schedulers windows-node | xargs -n 1 -P 4 bash
