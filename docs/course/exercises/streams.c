// Lesson 3: order these tasks on a device, without making the messages wait for the interior.
#include "docs/course/course.h"

void ordered_step(hc_device *device, hc_event *packed) {
    start(UPDATE);
    start(PACK);
    hc_event_record(device, packed, HC_STREAM_HALO);
    start(INTERIOR);
    start(MESSAGES);
    start(UNPACK);
    start(EDGES);
}
