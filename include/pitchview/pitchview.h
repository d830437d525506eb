/** @file
 * The core of pitchview: include this and link `pitchview::pitchview`.
 *
 * Every function is thread-safe. There is no call to start or stop the library, and nothing in it
 * prints, aborts or exits.
 */
#ifndef PITCHVIEW_PITCHVIEW_H
#define PITCHVIEW_PITCHVIEW_H

#include <pitchview/buffer.h>
#include <pitchview/camera.h>
#include <pitchview/convert.h>
#include <pitchview/device.h>
#include <pitchview/dtype.h>
#include <pitchview/npy.h>
#include <pitchview/options.h>
#include <pitchview/scales.h>
#include <pitchview/status.h>
#include <pitchview/version.h>
#include <pitchview/view.h>
#include <pitchview/wrap.h>

#endif
