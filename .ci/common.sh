# shellcheck shell=bash
# What the steps share.

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"

# The other builds, and the tools that come from outside Debian.
work=$build/ci
mkdir -p "$work"

# Several steps compile the same files with the same flags. The kernels must compile only once.
need ccache=ccache git=git
need_build_tools
export CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache
export CMAKE_CUDA_COMPILER_LAUNCHER=ccache

skip() {
    say "Skipped: $*"
    exit 77
}

# The project's files that match the patterns, committed or not.
files() {
    git ls-files --cached --others --exclude-standard -- "$@"
}

need_test_packages() {
    need libcmocka-dev libdlpack-dev libjson-c-dev
}

# What the optional tests, examples and benchmarks use.
need_optional_packages() {
    need libopenmpi-dev openmpi-bin libvolk2-dev libyuv-dev libavcodec-dev ffmpeg=ffmpeg
}

# The build that scripts/test makes, for a step that runs alone, with the options that follow.
# shellcheck disable=SC2120
configure_main() {
    need_test_packages
    need_optional_packages
    need_venv "$build/venv" tests/requirements.txt
    configure "$build" -DPITCHVIEW_TESTS=ON -DPITCHVIEW_WERROR=ON \
        -DPython3_EXECUTABLE="$build/venv/bin/python" "$@"
}

build_product() {
    configure_main
    compile "$build" pitchview pitchview_static pitchview_cli
}

# Configures $work/NAME without CUDA or benchmarks, with the options that follow.
configure_variant() {
    local name=$1
    shift
    need_test_packages
    configure "$work/$name" -DPITCHVIEW_CUDA=OFF -DPITCHVIEW_BENCH=OFF -DPITCHVIEW_TESTS=ON \
        -DPITCHVIEW_WERROR=ON "$@"
}

# Runs the tests of $work/NAME, with the CTest options that follow.
test_variant() {
    local name=$1
    shift
    ctest --test-dir "$work/$name" --parallel "$jobs" --output-on-failure --no-tests=error "$@"
}

# Makes $scratch, a folder outside the checkout that goes when the step ends.
make_scratch() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
}
