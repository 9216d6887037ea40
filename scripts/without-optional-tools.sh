#!/usr/bin/env bash
# Runs a command as on a machine that has only what the README lists. The tools of the optional suites are hidden from it,
# in a mount namespace of its own, and nothing is changed on the machine. It needs root.
set -euo pipefail
shopt -s nullglob
cd "$(dirname "$0")/.."

if [ -z "${GPU_DOCTOR_MASK:-}" ]; then
  mask=$(mktemp -d)
  trap 'rmdir "$mask"' EXIT
  GPU_DOCTOR_MASK=$mask unshare --mount bash scripts/without-optional-tools.sh "$@"
  exit
fi

mask=$GPU_DOCTOR_MASK
mount -t tmpfs -o mode=755 none "$mask"
mkdir "$mask/bin" "$mask/usr"
for tool in node npm npx cmake; do ln -s "$(command -v "$tool")" "$mask/bin/"; done

# In an overlay, the device 0:0 hides whatever has its name in the layer below.
for path in /usr/{,local/}bin/{bwrap*,clang*,python*} /usr/{include,share}/vulkan* /usr/lib/*/libvulkan*; do
  mkdir -p "$mask$(dirname "$path")"
  mknod "$mask$path" c 0 0
done
mount -t overlay -o "lowerdir=$mask/usr:/usr" none /usr
if [ -d .cache ]; then mount -t tmpfs none .cache; fi

exec env -u GPU_DOCTOR_MASK -u GPU_DOCTOR_REQUIRE_ALL_SUITES PATH="$mask/bin:/usr/bin:/bin" "$@"
