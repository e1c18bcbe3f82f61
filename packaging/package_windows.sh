#!/usr/bin/env bash
# Leaves the wheel and the zip for Windows in dist/. `./dev package-windows` prepares for it, and names the
# folder in which the libraries are kept.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
python=$PWD/.venv/bin/python
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

packaging/windows_prefix.sh "$1"
CMAKE_BUILD_PARALLEL_LEVEL=${CUWHY_JOBS:-$(nproc)} "$python" -m build --wheel --no-isolation --outdir "$work" \
    -Cbuild-dir=build/windows -Ccmake.args=--preset=windows "-Ccmake.define.CUWHY_WINDOWS=$1"

wheel=$("$python" -m wheel tags --remove --platform-tag win_amd64 "$work"/*.whl)
version=$(cut -d- -f2 <<<"$wheel")
"$python" -m wheel unpack --dest "$work" "$work/$wheel" >/dev/null
data=$work/cuwhy-$version/cuwhy-$version.data
mv "$data/data/share/licenses/cuwhy" "$data/scripts/licenses"

mkdir -p dist
rm -f dist/cuwhy-*-win_amd64.whl dist/cuwhy-*.zip
mv "$work/$wheel" dist
"$python" -m zipfile -c "dist/cuwhy-$version-windows-x86_64.zip" "$data"/scripts/*
du -h dist/cuwhy-*win*
