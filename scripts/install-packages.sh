#!/bin/sh
# Installs the system packages that are missing for each purpose named.
# Usage: scripts/install-packages.sh build|scaling|test|emulation|fuzz|lint|package|python|ci ...
set -eu

packages_for() {
  case $1 in
    build)
      echo ca-certificates cmake g++ ninja-build pkg-config libboost-dev libcli11-dev \
        libcurl4-openssl-dev libedit-dev libfmt-dev libhwloc-dev libminizip-dev zlib1g-dev libpcre2-dev \
        libprotozero-dev libsimdjson-dev libspdlog-dev libssl-dev libstb-dev libutf8proc-dev \
        libxxhash-dev nlohmann-json3-dev
      ;;
    scaling) echo glslc libopenmpi-dev libvulkan-dev openmpi-bin ;;
    test)
      echo libgmock-dev libgtest-dev libonnx-testdata librapidcheck-dev libboost-context-dev \
        mesa-vulkan-drivers spirv-cross vulkan-validationlayers "$(packages_for scaling)"
      ;;
    emulation) echo g++-aarch64-linux-gnu googletest libsimde-dev qemu-user ;;
    fuzz) echo clang libclang-rt-dev llvm ;;
    lint) echo clang clang-format clang-tidy git node-typescript python3-dev python3-venv ;;
    package) echo dpkg-dev file ;;
    python) echo python3-dev python3-pip python3-venv ;;
    ci) echo ccache clang make ;;
    *)
      echo "unknown purpose '$1'; choose from build, scaling, test, emulation, fuzz, lint, package, python and ci" >&2
      exit 2
      ;;
  esac
}

# The names of the installed packages, and those that they stand in for, each between spaces.
installed_names() {
  dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Provides} \n' |
    sed -n 's/^installed//p' | tr ',\n' '  '
}

# Any of libcurl's flavours will do, and installing one would remove another.
name_to_look_for() {
  if [ "$1" = libcurl4-openssl-dev ]; then echo libcurl-dev; else echo "$1"; fi
}

# Hundreds of lines from dpkg matter only if it fails.
apt_get() {
  # The lock is often held by the automatic updates of a machine that has just started.
  if ! report=$($sudo env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -o DPkg::Lock::Timeout=300 "$@" 2>&1); then
    printf '%s\n' "$report" >&2
    return 1
  fi
}

wanted=
for purpose in "${@:-build}"; do
  wanted="$wanted $(packages_for "$purpose")"
done

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
  echo "Not Debian or Ubuntu, so nothing is installed. This needs the equivalents of:$wanted" >&2
  exit 0
fi

installed=$(installed_names)
missing=
for package in $wanted; do
  case "$installed $missing " in
    *" $package "* | *" $(name_to_look_for "$package") "*) ;;
    *) missing="$missing $package" ;;
  esac
done
if [ -z "$missing" ]; then
  exit 0
fi

sudo=
if [ "$(id -u)" -ne 0 ]; then
  if ! command -v sudo >/dev/null; then
    echo "Packages are missing and there is no sudo. As root, run: apt-get install$missing" >&2
    exit 1
  fi
  sudo=sudo
fi

echo "Installing the missing packages${sudo:+ with sudo}, which may take minutes:$missing" >&2
apt_get update || echo "Some package lists could not be updated; trying the ones at hand." >&2
# shellcheck disable=SC2086  # one word per package
apt_get install --yes --no-install-recommends $missing
