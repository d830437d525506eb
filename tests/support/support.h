/* Everything that a test file needs: cmocka, the public API, and the helpers in this folder. */
#ifndef PVT_SUPPORT_H
#define PVT_SUPPORT_H

#include "support/asserts.h"
#include "support/backend.h"
#include "support/buffers.h"
#include "support/codes.h"
#include "support/random.h"

#endif
