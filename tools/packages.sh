#!/bin/bash
# tools/packages.sh [--tests | PACKAGE...]
# Installs those of the named Debian packages that are missing; without names, what the build needs,
# and with --tests also what the tests need. On a system without apt it names what it cannot find.
set -euo pipefail

build_packages=(gcc gfortran libc6-dev cmake ninja-build pkgconf libfabric-dev libhwloc-dev
    libjansson-dev libpmix-dev python3)
test_packages=(libcmocka-dev g++ git iproute2 nftables procps binutils libhwloc-plugins)
(($#)) || set -- "${build_packages[@]}"
[[ $1 != --tests ]] || set -- "${build_packages[@]}" "${test_packages[@]}"

has_apt() { command -v dpkg-query >/dev/null && command -v apt-get >/dev/null; }

# Other systems name their packages differently, so look for what the package would provide.
is_provided() {
    case $1 in
    gcc | libc6-dev) command -v cc ;;
    g++) command -v c++ ;;
    ninja-build) command -v ninja ;;
    pkgconf) command -v pkg-config ;;
    iproute2) command -v ip ;;
    nftables) command -v nft ;;
    procps) command -v ps ;;
    binutils) command -v nm ;;
    libfabric-dev) pkg-config --exists libfabric ;;
    libpmix-dev | libhwloc-plugins) true ;; # optional
    lib*-dev) name=${1#lib} && pkg-config --exists "${name%-dev}" ;;
    *) command -v "$1" ;;
    esac >/dev/null 2>&1
}

is_present() {
    if has_apt; then
        dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
    else
        is_provided "$1"
    fi
}

apt_get() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -o DPkg::Lock::Timeout=600 -o Dpkg::Use-Pty=0 "$@"
}

# DPkg::Lock::Timeout does not cover the locks on the package lists and the download folder.
apt_get_when_free() {
    local output deadline=$((SECONDS + 600))
    until output=$(LC_ALL=C apt_get "$@" 2>&1); do
        if [[ $output != *"Could not get lock"* ]] || ((SECONDS > deadline)); then
            echo "$output" >&2
            return 1
        fi
        echo "Waiting for another package manager to finish"
        sleep 5
    done
}

missing=()
for package; do is_present "$package" || missing+=("$package"); done
((${#missing[@]})) || exit 0

if ! has_apt; then
    echo "Install your system's equivalent of these Debian packages: ${missing[*]}" >&2
    exit 1
fi
if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
    exit 1
fi
echo "Installing Debian packages: ${missing[*]}"
apt_get_when_free update || echo "Going on with the package lists at hand"
apt_get_when_free install -y --no-install-recommends "${missing[@]}"
