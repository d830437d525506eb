/** @file
 * The core of pitchview: include this and link `pitchview::pitchview`.
 *
 * - **Arguments.** What a call makes or writes comes first, as in `memcpy`, and the stream last.
 *   Optional results and buffers for text follow the inputs. No pointer to a view, to options or to
 *   text is kept after a call returns.
 * - **Errors.** A call that can fail returns a #pv_status, and pv_last_error() says why. There is
 *   no call to start or stop the library, and nothing in it prints, aborts or exits.
 * - **Threads.** Any function may run in any number of threads at once. They may share whatever
 *   they only read; no two may write the same struct, or the same byte of an array. Only
 *   pv_options::clipped is added to atomically.
 * - **Growth.** A later version may add functions, flags, types and values of any enum, so give a
 *   `switch` a default. Structs keep their size and grow into their `reserved` members: zero a
 *   struct before you fill it in, and never name those. A library that is too old for a flag or a
 *   member refuses it. Names that end in an underscore are internal.
 */
#ifndef PITCHVIEW_PITCHVIEW_H
#define PITCHVIEW_PITCHVIEW_H

#include <pitchview/buffer.h>
#include <pitchview/camera.h>
#include <pitchview/convert.h>
#include <pitchview/device.h>
#include <pitchview/dtype.h>
#include <pitchview/formats.h>
#include <pitchview/npy.h>
#include <pitchview/options.h>
#include <pitchview/plan.h>
#include <pitchview/scales.h>
#include <pitchview/stats.h>
#include <pitchview/status.h>
#include <pitchview/version.h>
#include <pitchview/view.h>
#include <pitchview/wrap.h>

#endif
