# shellcheck shell=bash disable=SC2034,SC2154
# Sourced after scripts/setup.sh: the package's name and version, and where builds go.

name=$(sed -n 's/^name = "\(.*\)".*/\1/p' "$root/pyproject.toml" | head -1)
version=$(sed -n 's/^__version__ = "\(.*\)".*/\1/p' "$root/veri_desktop/__init__.py")
build=$root/build
dist=$root/dist
windows_installer=$dist/$name-$version-windows-setup.exe

fail() {
    echo "$*" >&2
    exit 1
}
