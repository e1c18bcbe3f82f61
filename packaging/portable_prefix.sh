#!/usr/bin/env bash
# Fills the folder $1 with what the portable executable is built from: conda-forge's compiler and glibc 2.17
# in toolchain/, and static libraries in prefix/. It does nothing if the folder is up to date.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
mkdir -p "$1"
cache=$(cd "$1" && pwd)
prefix=$cache/prefix
toolchain=(--toolchain "$here/toolchain.cmake" "-DCUWHY_PORTABLE=$cache")
source "$here/debian_libraries.sh"

# Debian's archives of these call nothing that glibc 2.17 lacks, which the final link proves. Its Vectorscan
# picks the instruction set at run time, and is the version that compiles the database.
ready_made=(libvectorscan-dev libre2-dev zlib1g-dev libzstd-dev liblzma-dev libbz2-dev
            libfmt-dev libtomlplusplus-dev nlohmann-json3-dev libcli11-dev)
# These use stat(), arc4random() and __libc_single_threaded as only newer glibcs have them.
rebuilt=(libarchive-dev libevent-dev libyaml-cpp-dev)

install_toolchain() {
    [[ -d $cache/toolchain/conda-meta ]] && return
    if ! command -v micromamba >/dev/null; then
        echo "dev: the portable build needs micromamba on PATH: https://mamba.readthedocs.io" >&2
        exit 2
    fi
    local platform=linux-64
    [[ $(uname -m) == aarch64 ]] && platform=linux-aarch64
    micromamba create -q -y -p "$cache/toolchain" --override-channels -c conda-forge \
        "gxx_impl_$platform=12" "sysroot_$platform=2.17" || { rm -rf "$cache/toolchain"; exit 2; }
    # Or the executable would look for its libraries in this folder, on every machine.
    sed -i -E 's|%\{!static:-rpath [^}]+\}||' "$cache"/toolchain/lib/gcc/*/*/specs
}

build_all() {
    copy_installed . "${ready_made[@]}"
    fetch_sources "${rebuilt[@]}"
    build_libarchive
    build_libevent
    build_yaml_cpp
}

install_toolchain
fill_prefix build_all "$here/toolchain.cmake" "${ready_made[@]}" "${rebuilt[@]}"
