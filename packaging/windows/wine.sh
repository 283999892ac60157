# shellcheck shell=bash disable=SC2154
# Sourced after scripts/setup.sh: a Windows Python and a Wine prefix under build/wine.

wine_folder=$root/build/wine
python_version=$(<"$root/.python-version")
export WINEPREFIX=$wine_folder/prefix WINEDEBUG=-all
export WINEDLLOVERRIDES="mscoree=;mshtml=;winemenubuilder.exe=d;winedbg.exe=d;mscms=n;ucrtbase=n,b"

# Windows programs under Wine fail on a terminal's or a file's handles, so they get pipes.
in_wine() {
    wine "$@" </dev/null 2>&1 | cat
}

# Starts this script again on a screen of its own, where Wine's windows disturb nobody.
need_wine_screen() {
    [ -z "${ON_WINE_SCREEN:-}" ] || return 0
    need_packages wine wine64 fonts-wine nsis xvfb xauth binutils-mingw-w64-x86-64
    ON_WINE_SCREEN=1 exec xvfb-run -a -s "-screen 0 1280x720x24 -nolisten tcp" "$@"
}

windows_package() {
    command -v micromamba >/dev/null || {
        echo "Building for Windows on Linux needs micromamba, to get a Windows Python." >&2
        exit 1
    }
    micromamba create -qy --platform win-64 -p "$wine_folder/$1" -c conda-forge "$2" >&2
}

need_windows_python() {
    local python=$wine_folder/python
    if [ ! -f "$python/python.exe" ]; then
        windows_package python "python=$python_version"
        rm -rf "${python:?}/lib" "${python:?}/bin"
        rm "$python/DLLs/_wmi.pyd" # It crashes Wine 8, and Python manages without it.
    fi
    "$uv" export --quiet --project "$root" --frozen --no-emit-project --no-dev --all-extras \
        --group packaging -o "$wine_folder/requirements.txt"
    "$uv" build --quiet --wheel --clear -o "$wine_folder/wheel" "$root"
    local install=("$uv" pip install --quiet --python-platform x86_64-pc-windows-msvc
        --python-version "$python_version" --only-binary :all: --target "$python/Lib/site-packages")
    "${install[@]}" -r "$wine_folder/requirements.txt"
    "${install[@]}" --reinstall --no-deps "$wine_folder"/wheel/*.whl
}

# Links a DLL into the prefix from the exports on standard input.
stand_in() {
    { printf 'LIBRARY %s\nEXPORTS\n' "$1" && cat; } >"$wine_folder/$1.def"
    rm -f "$system32/$1.dll"
    x86_64-w64-mingw32-ld --shared -e 0 -o "$system32/$1.dll" "$wine_folder/$1.def" "${@:2}"
}

# Windows 10 has libraries that Wine 8 lacks. Their stand-ins never enter the bundle.
need_wine_prefix() {
    [ ! -f "$WINEPREFIX/ready" ] || return 0
    local system32=$WINEPREFIX/drive_c/windows/system32 icu
    wine wineboot -i >/dev/null 2>&1
    wine winecfg -v win10 >/dev/null 2>&1
    wineserver -w

    # NumPy calls functions that Wine's C runtime lacks. Microsoft's comes with this Python.
    cp --remove-destination "$wine_folder/python/ucrtbase.dll" "$system32"
    stand_in bcryptprimitives <<<"ProcessPrng = advapi32.SystemFunction036"

    windows_package icu icu
    cp "$wine_folder"/icu/Library/bin/icu{uc,dt}[0-9]*.dll "$system32"
    icu=$(basename "$system32"/icuuc[0-9]*.dll .dll)
    x86_64-w64-mingw32-objdump -p "$wine_folder/python/Lib/site-packages/PySide6/Qt6Core.dll" |
        awk -v icu="$icu" '/DLL Name/ { wanted = /icuuc/; next } !NF { wanted = 0 }
            wanted && !/Hint/ { print $3 " = " icu "." $3 "_" substr(icu, 6) }' | stand_in icuuc

    printf '.globl nothing\nnothing: xor %%eax,%%eax\nret\n' |
        x86_64-w64-mingw32-as -o "$wine_folder/nothing.o"
    printf '%s = nothing\n' GetColorProfileFromHandle CloseColorProfile WcsCreateIccProfile \
        OpenColorProfileW | stand_in mscms "$wine_folder/nothing.o"
    touch "$WINEPREFIX/ready"
}
