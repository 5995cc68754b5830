// The host waits once, for the copy to pinned memory. The copy back needs no wait, because it is in
// the same stream as the unpacking.
#include "docs/course/course.h"

void exchange(hc_device *device, buffers b) {
    hc_device_copy(device, HC_STREAM_HALO, b.pinned_send, b.send, b.bytes);
    hc_stream_wait(device, HC_STREAM_HALO);
    plain_mpi(b.pinned_send, b.pinned_receive, b.bytes);
    hc_device_copy(device, HC_STREAM_HALO, b.receive, b.pinned_receive, b.bytes);
}
