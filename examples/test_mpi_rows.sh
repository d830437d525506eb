#!/usr/bin/env bash
# Checks that two ranks write what one does. Arguments: mpiexec, and the example.
set -euo pipefail
mpiexec=$1 example=$2
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# Open MPI's switches for a container with one core, and shared memory as the only transport.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_btl=^tcp

# 5001 rows of 2000 bytes: an uneven split, with several chunks for each rank.
seq 1000000 2250249 >"$folder/in"
"$mpiexec" -n 1 "$example" "$folder/in" "$folder/one"
"$mpiexec" -n 2 "$example" "$folder/in" "$folder/two"
test "$(wc -c <"$folder/two")" -eq $((5001 * 500))
cmp "$folder/one" "$folder/two"
