// Three dependences cross from one stream to another, or to the host, so there are three waits.
#include "docs/course/course.h"

void ordered_step(hc_device *device, hc_event *packed) {
    start(UPDATE);
    hc_stream_join(device, HC_STREAM_HALO, HC_STREAM_COMPUTE); // before the interior is queued
    start(PACK);
    hc_event_record(device, packed, HC_STREAM_HALO);
    start(INTERIOR);
    hc_event_wait(device, packed); // only now, so that the device has work meanwhile
    start(MESSAGES);
    start(UNPACK);
    hc_stream_join(device, HC_STREAM_COMPUTE, HC_STREAM_HALO);
    start(EDGES);
}
