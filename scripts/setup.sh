# The set-up that scripts/run and scripts/test share. It never changes the working directory.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
venv=$root/.venv
bin=$venv/bin
case $OSTYPE in msys* | cygwin*) bin=$venv/Scripts ;; esac

say() { printf 'stereoviz: %s\n' "$*" >&2; }
fail() { say "$@"; exit 1; }

find_python() {
    local name
    for name in ${PYTHON:-} python3 python python3.{14,13,12,11}; do
        if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            printf '%s\n' "$name"
            return
        fi
    done
    fail "Python 3.11 or later is needed. Install it, or name it in the variable PYTHON."
}

install_system_packages() {
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    if [ "$(id -u)" != 0 ]; then
        command -v sudo >/dev/null || fail "System packages are missing. As root, run: apt-get install $*"
        as_root=(sudo "${as_root[@]}")
        say "Installing missing system packages with sudo apt-get: $*"
    else
        say "Installing missing system packages with apt-get: $*"
    fi
    # One unreachable source fails the update, yet the packages may be in another.
    "${as_root[@]}" apt-get update -qq >&2 || true
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@" >/dev/null ||
        fail "The packages could not be installed. As root, run: apt-get install $*"
}

# Makes .venv hold the locked packages and the project. The stamp names the folder, as a moved one is broken.
set_up_python() {
    local stamp=$venv/stereoviz-stamp wanted python
    wanted="$root $(cat "$root/requirements.lock" "$root/pyproject.toml" | cksum)"
    if [ -f "$stamp" ] && [ -x "$bin/python" ]; then
        [ "$(cat "$stamp")" != "$wanted" ] || return 0
    fi
    say "Setting up $venv. This takes a minute or two, and only the first time."
    if ! "$bin/python" -m pip --version >/dev/null 2>&1 || ! grep -qF "$venv" "$bin/activate"; then
        python=$(find_python)
        if ! "$python" -c 'import ensurepip' 2>/dev/null && command -v apt-get >/dev/null; then
            install_system_packages "$("$python" -c 'import sys; print("python3.%d-venv" % sys.version_info[1])')"
        fi
        "$python" -m venv --clear "$venv" >&2 || fail "$venv could not be made. Check that the folder is writable."
    fi
    install_locked_packages >&2 || fail "The Python packages could not be installed. Check the network, and try again."
    printf '%s\n' "$wanted" >"$stamp"
}

install_locked_packages() {
    local install=(uv pip install --python "$venv")
    "$bin/python" -m pip install --quiet --disable-pip-version-check 'uv>=0.8' || return
    # Without bytecode, the first start would spend seconds on compiling the libraries.
    (cd "$root" && "${install[@]}" --compile-bytecode --require-hashes -r requirements.lock && "${install[@]}" --no-deps -e .) &&
        "$bin/python" -m compileall -q "$root/stereoviz"
}

# uv does not read pip's settings, so a mirror that pip is set to use is passed on.
uv() {
    local index
    index=${PIP_INDEX_URL:-$("$bin/python" -m pip config get global.index-url 2>/dev/null || true)}
    env ${index:+"UV_DEFAULT_INDEX=${UV_DEFAULT_INDEX:-$index}"} "$bin/uv" --quiet "$@"
}

# On Debian or Ubuntu, installs what the window lacks. Takes --virtual-display to include Xvfb.
set_up_window() {
    local missing
    command -v apt-get >/dev/null || return 0
    read -ra missing <<<"$("$bin/python" -I "$root/stereoviz/system.py" "$@")"
    [ ${#missing[@]} = 0 ] || install_system_packages "${missing[@]}"
}

on_virtual_display() {
    command -v xvfb-run >/dev/null || fail "Xvfb is needed, with its xvfb-run. Install your system's package for it."
    env -u WAYLAND_DISPLAY QT_QPA_PLATFORM=xcb xvfb-run -a -s '-screen 0 1920x1200x24 -noreset' "$@"
}
