/* The program that each project here builds: two padded rows of 4-bit integers, to floats. */
// [app]
#include <pitchview/pitchview.h>
#include <stdio.h>

int main(void) {
    const uint8_t packed[] = {0xE1, 0xA7, 0xC3, 0xA5}; /* 2 rows of 3 nibbles, 2 bytes apart */
    float out[2][3];
    const pv_options opt = {.scale = PV_VALUE(0.5)};
    pv_view src, dst;
    if (pv_view_2d(&src, packed, PV_I4, PV_HOST, 2, 3, 2) ||
        pv_view_2d(&dst, out, PV_F32, PV_HOST, 2, 3, sizeof out[0]) ||
        pv_promote(&dst, &src, &opt, NULL)) {
        fprintf(stderr, "%s\n", pv_last_error());
        return 1;
    }
    printf("%g %g %g %g %g %g\n", out[0][0], out[0][1], out[0][2], out[1][0], out[1][1], out[1][2]);
    return 0; /* It printed: 0.5 -1 3.5 1.5 -2 2.5 */
}
// [app]
