// The method `isend`: one non-blocking send or receive for each message.
#include "comm/messages.h"

void hc_isend_post(MPI_Comm comm, hc_way way, const hc_message *message, int count, void *buffer,
                   MPI_Request *requests) {
    for (int n = 0; n < count; n++) {
        const hc_message m = message[n];
        char *data = (char *)buffer + m.offset;
        if (way == HC_SEND)
            MPI_Isend(data, (int)m.bytes, MPI_BYTE, m.peer, m.tag, comm, &requests[n]);
        else
            MPI_Irecv(data, (int)m.bytes, MPI_BYTE, m.peer, m.tag, comm, &requests[n]);
    }
}
