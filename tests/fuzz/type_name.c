/* Any text as a type's name: it is refused with a message, or gives a type that names itself. */
#include <pitchview/dtype.h>

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds) {
    if (!holds) {
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = calloc(size + 1, 1);
    require(text != NULL);
    memcpy(text, data, size);
    pv_dtype dtype = 0;
    const pv_status status = pv_dtype_parse(&dtype, text);
    if (status == PV_OK) {
        char name[PV_DTYPE_NAME_SIZE];
        pv_dtype again = 0;
        require(pv_dtype_is_valid(dtype));
        require(pv_dtype_parse(&again, pv_dtype_name(dtype, name)) == PV_OK && again == dtype);
        require(pv_dtype_is_complex(dtype) == (text[0] == 'c' || text[0] == 'C'));
    } else {
        require(status == PV_ERR_TYPE && dtype == 0 && strstr(pv_last_error(), "unknown type"));
    }
    free(text);
    return 0;
}
