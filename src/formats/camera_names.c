/* The names that camera interfaces give to mono and Bayer data. Each is a colour filter and then a
 * packing, and only the packing matters here. The same letters mean different things: GenICam's
 * Mono10p has no gaps, and V4L2's Y10P is MIPI's RAW10. */
#include "formats/table.h"

#include <strings.h>

typedef struct ending {
    const char *text;
    const char *format;
} ending;

/* Both lists end with NULL. */
typedef struct naming {
    const char *filters[8];
    ending endings[12];
} naming;

/* clang-format off */
#define IN_WORDS {"8", "mono8"}, {"10", "mono10"}, {"12", "mono12"}, {"14", "mono14"}, {"16", "mono16"}

static const naming namings[] = {
    /* GenICam */
    {{"BayerRG", "BayerGR", "BayerGB", "BayerBG"},
     {IN_WORDS, {"4p", "mono4p"}, {"10p", "mono10p"}, {"12p", "mono12p"}, {"14p", "mono14p"},
      {"10Packed", "mono10packed"}, {"12Packed", "mono12packed"}}},

    /* V4L2, and libcamera's names for MIPI's packings */
    {{"SRGGB", "SGRBG", "SGBRG", "SBGGR", "Y"},
     {IN_WORDS, {"10P", "raw10"}, {"12P", "raw12"}, {"14P", "raw14"}}},
    {{"SRGGB", "SGRBG", "SGBRG", "SBGGR", "R"},
     {{"10_CSI2P", "raw10"}, {"12_CSI2P", "raw12"}, {"14_CSI2P", "raw14"}}},
    {{""}, {{"GREY", "mono8"}, {"Y10BPACK", "y10bpack"}}},
};
/* clang-format on */

/* Returns what follows a prefix, or NULL if the text does not start with it. */
static const char *after(const char *text, const char *prefix) {
    return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static const char *find_in(const naming *names, const char *name) {
    for (const char *const *filter = names->filters; *filter; filter++) {
        const char *rest = after(name, *filter);
        for (const ending *end = names->endings; rest && end->text; end++) {
            if (strcasecmp(rest, end->text) == 0) {
                return end->format;
            }
        }
    }
    return NULL;
}

const char *pvi_camera_alias(const char *name) {
    const char *bare = after(name, "V4L2_PIX_FMT_");
    const char *found = NULL;
    for (size_t i = 0; !found && i < sizeof namings / sizeof namings[0]; i++) {
        found = find_in(&namings[i], bare ? bare : name);
    }
    return found;
}
