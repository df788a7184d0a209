#!/usr/bin/env bash
# Usage: prepare.sh FOLDER PYTHON
# Installs Windows CPython under Wine into FOLDER, and this checkout's wheel into that.
# PYTHON has the dev extra. It needs Debian and micromamba, and root if Wine is not installed yet.
set -euo pipefail
mkdir -p "$1"
folder=$(realpath "$1") python=$(realpath --no-symlinks "$2")
cd "$(dirname "$0")/../.."
version=3.12

if ! command -v wine >/dev/null || ! command -v x86_64-w64-mingw32-ld >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    wine wine64 binutils-mingw-w64-x86-64 >/dev/null
fi

export WINEPREFIX=$folder/prefix WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml= LC_ALL=C.UTF-8
# Python under Wine cannot write to a Linux file as its standard output, but can to a pipe.
windows() { timeout 600 wine "$@" </dev/null 2>&1 | cat; }

if [ ! -e "$folder/ready" ]; then
  rm -rf "$folder/python" "$WINEPREFIX"
  CONDA_OVERRIDE_WIN=10 micromamba create --quiet --yes --prefix "$folder/python" \
    --platform win-64 --channel conda-forge "python=$version"
  # micromamba lays pip out for Linux in the first two. The last crashes Wine 8.
  rm -r "$folder/python/lib" "$folder/python/bin" "$folder/python/DLLs/_wmi.pyd"
  windows winecfg -v win10
  # Wheels that are built with Rust need this library, which Wine 8 lacks.
  printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$folder/random.def"
  x86_64-w64-mingw32-ld --shared --entry 0 "$folder/random.def" \
    --output "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
  touch "$folder/ready"
fi

# uv, unlike pip, can pick another platform's dependencies. Windows' own pip then checks them.
"$python" -m uv pip install --quiet --python "$python" --python-platform x86_64-pc-windows-msvc \
  --python-version "$version" --only-binary :all: --link-mode copy \
  --target "$folder/python/Lib/site-packages" --requirements pyproject.toml pip
rm -rf "$folder/wheel"
"$python" -m hatchling build --target wheel --directory "$folder/wheel"
cd "$folder/wheel"
windows ../python/python.exe -m pip --isolated --disable-pip-version-check install --quiet \
  --no-index --no-deps --force-reinstall --no-warn-script-location ./*.whl
windows ../python/python.exe -m pip --isolated check
