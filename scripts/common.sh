# shellcheck shell=bash
# What the scripts share. Sourcing this moves to the top of the checkout.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD
# shellcheck disable=SC2034 # The scripts use it.
build=${PITCHVIEW_BUILD_DIR:-$root/build}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

say() {
    printf '==> %s\n' "$*" >&2
}

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "there is no sudo here; run this as root, then try again: $*"
    fi
}

# Tells whether PACKAGE, or PACKAGE=COMMAND, is here. The command may come from anywhere.
have() {
    if [[ $1 == *=* ]]; then
        command -v "${1#*=}" >/dev/null
    else
        [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
    fi
}

# Installs those of the Debian packages that are missing, and says so.
need() {
    local wanted missing=()
    for wanted in "$@"; do
        have "$wanted" || missing+=("${wanted%=*}")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if ! command -v apt-get >/dev/null; then
        say "This is not Debian or Ubuntu. If the build fails, install the likes of: ${missing[*]}"
        return 0
    fi
    say "Installing missing packages: ${missing[*]}"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    # One dead third-party source fails the update, and leaves the lists that matter usable.
    as_root "${apt[@]}" update || say "apt-get update failed; trying with the lists that are here"
    as_root "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null ||
        die "could not install ${missing[*]}"
}

# nvcc compiles its host code with g++. libpng gives `pitchview show` its pictures, and json-c gives
# the command safetensors.
need_build_tools() {
    need gcc=cc g++=c++ libc6-dev cmake=cmake ninja-build=ninja pkg-config=pkg-config libpng-dev \
        libjson-c-dev
}

# Makes the virtual environment FOLDER hold what the file REQUIREMENTS lists.
need_venv() {
    local folder=$1 requirements=$2
    cmp -s "$requirements" "$folder/requirements.txt" && return 0
    python3 -c 'import ensurepip' 2>/dev/null || need python3 python3-venv
    # The Python package is compiled against the interpreter's headers.
    [ -f "$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h" ] ||
        need python3-dev
    say "Installing the Python packages of $requirements into $folder"
    python3 -m venv "$folder"
    "$folder/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile \
        -r "$requirements" || die "pip could not install $requirements"
    cp "$requirements" "$folder/requirements.txt"
}

# Configures FOLDER with the options that follow. Only CMake's warnings and our own lines are shown.
configure() {
    local folder=$1 generator=()
    shift
    [ -f "$folder/CMakeCache.txt" ] || generator=(-G Ninja)
    cmake -S "$root" -B "$folder" "${generator[@]}" "$@" | sed -n 's/^-- pitchview: /    /p'
}

# Builds FOLDER: the targets that follow, or all.
compile() {
    local folder=$1
    shift
    cmake --build "$folder" --parallel "$jobs" --target "${@:-all}"
}
