/* The wrapping calls give a read-only view for just the const pointers, in C and in C++. */
#include <pitchview/pitchview.h>

#include <stdio.h>

static int failures;

static void judge(pv_status status, const pv_view *view, uint32_t flags, const char *pointer) {
    if (status != PV_OK || view->flags != flags) {
        printf("%s gave status %d and flags %u, not %u\n", pointer, status, view->flags, flags);
        failures++;
    }
}

#define EXPECT(pointer, flags)                                                                     \
    do {                                                                                           \
        const int64_t none = 0;                                                                    \
        pv_view view;                                                                              \
        judge(pv_view_dense(&view, pointer, PV_U8, PV_HOST, 1, &none), &view, flags, #pointer);    \
        judge(pv_view_2d(&view, pointer, PV_U8, PV_HOST, 0, 0, 0), &view, flags, #pointer);        \
        judge(pv_view_3d(&view, pointer, PV_U8, PV_HOST, 0, 0, 0, 0, 0), &view, flags, #pointer);  \
        judge(pv_view_bits(&view, pointer, 0, PV_U8, PV_HOST, 1, &none, &none, 0), &view, flags,   \
              #pointer);                                                                           \
    } while (0)

int main(void) {
    static float image[2][3];
    static const float const_image[2][3] = {{0}};
    void *const untyped = image;
    const void *const_untyped = const_image;

    EXPECT(image, 0);
    EXPECT(image[1], 0);
    EXPECT(untyped, 0);
    EXPECT(NULL, 0);
    EXPECT(const_image, PV_READ_ONLY);
    EXPECT(&const_image, PV_READ_ONLY);
    EXPECT(const_image[1], PV_READ_ONLY);
    EXPECT(const_untyped, PV_READ_ONLY);
    return failures != 0;
}
