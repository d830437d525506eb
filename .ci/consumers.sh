# shellcheck shell=bash
# Building and running the projects of examples/consumers, outside the checkout.

# shellcheck source=.ci/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

make_scratch
cp -r examples/consumers "$scratch/consumers"

check_consumer() {
    local printed
    printed=$("$@")
    [ "$printed" = "0.5 -1 3.5 1.5 -2 2.5" ] || die "$* printed '$printed'"
}

check_static_consumer() {
    check_consumer "$1"
    if readelf --dynamic "$1" | grep -E 'libpitchview|libstdc\+\+'; then
        die "$1 should need neither that library nor a C++ runtime"
    fi
}

# Builds the CMake project NAME with the options that follow, and runs its two programs.
consume_with_cmake() {
    local name=$1 folder
    shift
    say "Consuming with $name"
    folder=$(mktemp -d -p "$scratch")
    cmake -S "$scratch/consumers/$name" -B "$folder" -G Ninja --log-level=WARNING "$@" >/dev/null
    compile "$folder" app app_static
    check_consumer "$folder/app"
    check_static_consumer "$folder/app_static"
}

# Builds and runs against the tree installed under PREFIX, in each way that it offers.
consume_installed() {
    local prefix=$1 pc_file folder=$scratch/consumers/pkg_config
    consume_with_cmake find_package -DCMAKE_PREFIX_PATH="$prefix"

    say "Consuming with pkg-config"
    need make=make
    pc_file=$(find "$prefix"/lib* -maxdepth 3 -name pitchview.pc)
    PKG_CONFIG_PATH=$(dirname "$pc_file") make --always-make --silent -C "$folder"
    check_consumer "$folder/app"
    check_static_consumer "$folder/app_static"

    say "Running the installed command"
    local unpacked
    unpacked=$(printf '\x21\x43' | "$prefix/bin/pitchview" unpack - - --type u4 --shape 4 --to u8 |
        od -An -tu1 | xargs)
    [ "$unpacked" = "1 2 3 4" ] || die "the installed command unpacked 21 43 to '$unpacked'"
    compgen -G "$prefix/share/man/man1/pitchview.1*" >/dev/null || die "no man page in $prefix"
}
