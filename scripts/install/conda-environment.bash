# Sourced by the install scripts, from the repository's root.

# conda_environment NAME ARGUMENT...: installs conda-forge packages in .cache/NAME, unless they are there.
# Each environment has a package cache of its own, so that installs can run side by side. Environments that are
# installed in turn can name one in shared_downloads instead. They then share their files, and the caller removes it.
conda_environment() {
  local name=$1 prefix downloads
  shift
  mkdir -p .cache
  prefix=$(realpath .cache)/$name
  [[ -f $prefix/.installed && $(<"$prefix/.installed") == "$*" ]] && return
  if ! command -v micromamba >/dev/null; then
    echo "This needs micromamba: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
    return 1
  fi
  rm -rf "$prefix"
  downloads=${shared_downloads:-$prefix.packages}
  MAMBA_ROOT_PREFIX=$downloads CONDA_PKGS_DIRS=$downloads/pkgs \
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
  rm -rf "$prefix.packages"
  echo "$*" >"$prefix/.installed"
}
