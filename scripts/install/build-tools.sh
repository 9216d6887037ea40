#!/usr/bin/env bash
# Installs what the README lists besides Node: a C++ compiler and CMake. Run it as root, on Debian.
set -euo pipefail

apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends cmake g++ make >/dev/null
