/* The public calls that give the version of the library that is linked. */
#include <pitchview/version.h>

#define TEXT(number) #number
#define DOTTED(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

const char *pv_version(void) {
    return DOTTED(PV_VERSION_MAJOR, PV_VERSION_MINOR, PV_VERSION_PATCH);
}

int32_t pv_version_number(void) {
    return PV_VERSION;
}
