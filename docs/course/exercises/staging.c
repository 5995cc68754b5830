// Lesson 2: this is the direct path. Make it work with an MPI that takes only host memory.
#include "docs/course/course.h"

void exchange(hc_device *device, buffers b) {
    hc_stream_wait(device, HC_STREAM_HALO);
    plain_mpi(b.send, b.receive, b.bytes);
}
