/* The entry point of pitchview-bench, with its list of suites. */
#include "suites/suites.h"

int main(int argc, char **argv) {
    static const suite *const suites[] = {
        &workloads_suite,  &neighbours_suite, &pairs_suite,     &layouts_suite,
        &padded_suite,     &copies_suite,     &transfers_suite, &calls_suite,
        &batches_suite,    &arrays_suite,     &decode_suite,    &encode_suite,
        &statistics_suite, &everyday_suite,   &halves_suite,    &threads_suite};
    return bench_main(argc, argv, suites, COUNT_OF(suites));
}
