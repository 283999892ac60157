# shellcheck shell=bash
# Sourced by the other scripts: finds or installs uv and Qt's system libraries.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Without its bytecode cache, Python takes three times as long to open the window.
unset PYTHONDONTWRITEBYTECODE

# Installs Debian packages where that needs no password; otherwise prints the command.
apt_install() {
    local sudo=()
    [ "$(id -u)" = 0 ] || sudo=(sudo -n)
    if "${sudo[@]}" true 2>/dev/null; then
        "${sudo[@]}" apt-get update -qq >&2 || true
        "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq --no-install-recommends "$@" >&2 && return
    fi
    printf 'Some system packages are missing. Install them with:\n\n  sudo apt-get install %s\n\n' \
        "$*" >&2
    return 1
}

need_packages() {
    command -v dpkg-query >/dev/null || return 0
    local installed package missing=()
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "${@/%/*}" 2>/dev/null || true)
    for package in "$@"; do
        # Newer releases add t64 to some library names.
        grep -qxE "installed $package(t64)?" <<<"$installed" || missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] || apt_install "${missing[@]}"
}

need_qt_libraries() {
    [ "$(uname)" = Linux ] || return 0
    if command -v dpkg-query >/dev/null; then
        need_packages libgl1 libegl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon0 \
            fonts-dejavu-core libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 \
            libxcb-shape0
    elif command -v dnf >/dev/null; then
        local packages=(libglvnd-glx libglvnd-egl glib2 dbus-libs fontconfig libxkbcommon-x11
            xcb-util-cursor xcb-util-wm xcb-util-keysyms dejavu-sans-fonts)
        rpm -q "${packages[@]}" >/dev/null ||
            echo "Qt needs system packages: sudo dnf install ${packages[*]}" >&2
    fi
}

need_uv() {
    uv=$(command -v uv) && return
    uv=$root/.tools/bin/uv
    [ -x "$uv" ] && return
    echo "Installing uv into .tools (first run only)" >&2
    # Debian ships Python without the part of venv that brings pip.
    python3 -c 'import ensurepip' 2>/dev/null || need_packages python3-venv
    python3 -m venv "$root/.tools"
    "$root/.tools/bin/python" -m pip install --quiet uv >&2
}

in_project() {
    exec "$uv" run --quiet --project "$root" --frozen --all-extras "$@"
}
