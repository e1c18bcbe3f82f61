#!/usr/bin/env bash
# Fills the folder $1 with what the portable executable is built from: conda-forge's compiler and glibc 2.17
# in toolchain/, and static libraries in prefix/. It does nothing if the folder is up to date.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
mkdir -p "$1"
cache=$(cd "$1" && pwd)
prefix=$cache/prefix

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

copy_ready_made() {
    mkdir -p "$prefix/lib"
    dpkg-query -L "${ready_made[@]}" | while read -r path; do
        [[ -f $path ]] || continue
        case $path in
            /usr/include/*) install -D -p -m 644 "$path" "$prefix/${path#/usr/}" ;;
            /usr/lib/*.a) cp -p "$path" "$prefix/lib" ;;
        esac
    done
}

# With lists of its own, so that it needs no root and leaves the system's apt as it is.
fetch_sources() {
    local apt=$cache/work/apt
    mkdir -p "$apt/lists/partial" "$apt/parts"
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' \
        'Identifier: Packages' 'Origin: Debian' 'Component: main' | sort -u >"$apt/sources.list"
    local options=(-qq -o "Dir::Etc::SourceList=$apt/sources.list" -o "Dir::Etc::SourceParts=$apt/parts"
                   -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt" -o "APT::Sandbox::User=$(id -un)")
    if [[ ! -s $apt/sources.list ]]; then
        echo "dev: the portable build needs Debian's package lists: sudo apt-get update" >&2
        exit 2
    fi
    apt-get "${options[@]}" update
    (cd "$cache/work" && apt-get "${options[@]}" source "${rebuilt[@]}")
}

# build_library NAME CMAKE_OPTION...
build_library() {
    local source=("$cache/work/$1"-*/) build=$cache/work/build/$1
    local flags="-O2 -DNDEBUG -fPIE -ffunction-sections -fdata-sections -ffile-prefix-map=$cache/work/="
    cmake -S "${source[0]}" -B "$build" -G Ninja -Wno-dev --toolchain "$here/toolchain.cmake" \
        -DCUWHY_PORTABLE="$cache" -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$prefix" \
        -DCMAKE_C_FLAGS_RELEASE="$flags" -DCMAKE_CXX_FLAGS_RELEASE="$flags" "${@:2}"
}

build_libarchive() {
    local feature off=()
    for feature in NETTLE OPENSSL LIBB2 LZ4 LIBXML2 EXPAT PCREPOSIX CNG TAR CPIO CAT XATTR ACL TEST WERROR; do
        off+=("-DENABLE_$feature=OFF")
    done
    build_library libarchive "${off[@]}"
    ninja -C "$cache/work/build/libarchive" -j "${CUWHY_JOBS:-$(nproc)}" archive_static
    cp "$cache/work/build/libarchive/libarchive/libarchive.a" "$prefix/lib"
    cp "$cache"/work/libarchive-*/libarchive/archive{,_entry}.h "$prefix/include"
}

build_libevent() {
    local part off=()
    for part in OPENSSL BENCHMARK TESTS REGRESS SAMPLES; do off+=("-DEVENT__DISABLE_$part=ON"); done
    build_library libevent -DEVENT__LIBRARY_TYPE=STATIC "${off[@]}"
    ninja -C "$cache/work/build/libevent" -j "${CUWHY_JOBS:-$(nproc)}" event_core_static event_extra_static
    cp "$cache"/work/build/libevent/lib/libevent_{core,extra}.a "$prefix/lib"
    cp -r "$cache"/work/{libevent-*,build/libevent}/include/event2 "$prefix/include"
}

build_yaml_cpp() {
    build_library yaml-cpp -DYAML_BUILD_SHARED_LIBS=OFF -DYAML_CPP_BUILD_TESTS=OFF -DYAML_CPP_BUILD_TOOLS=OFF
    ninja -C "$cache/work/build/yaml-cpp" -j "${CUWHY_JOBS:-$(nproc)}" yaml-cpp
    cp "$cache/work/build/yaml-cpp/libyaml-cpp.a" "$prefix/lib"
    cp -r "$cache"/work/yaml-cpp-*/include/yaml-cpp "$prefix/include"
}

wanted=$(cat "${BASH_SOURCE[0]}" "$here/toolchain.cmake" | sha256sum; dpkg-query -W "${ready_made[@]}" "${rebuilt[@]}")
install_toolchain
[[ -f $prefix/made-from && $(<"$prefix/made-from") == "$wanted" ]] && exit
echo "dev: building the portable libraries in $cache, once; the log is prefix.log there" >&2
rm -rf "$prefix" "$cache/work"
trap '(($? == 0)) || tail -n 20 "$cache/prefix.log" >&2' EXIT
{
    copy_ready_made
    fetch_sources
    build_libarchive
    build_libevent
    build_yaml_cpp
} >"$cache/prefix.log"
rm -rf "$cache/work"
echo "$wanted" >"$prefix/made-from"
