// The method `isend`: one non-blocking send or receive for each message.
#include "comm/messages.h"

void hc_isend_post(MPI_Comm comm, hc_way way, hc_message message, MPI_Request *request) {
    const int bytes = (int)message.bytes;
    if (way == HC_SEND)
        MPI_Isend(message.address, bytes, MPI_BYTE, message.peer, message.tag, comm, request);
    else
        MPI_Irecv(message.address, bytes, MPI_BYTE, message.peer, message.tag, comm, request);
}

static void post(hc_messages *m, hc_way way) {
    const hc_message_list *list = &m->list[way];
    for (int n = 0; n < list->count; n++)
        hc_isend_post(m->domain->comm, way, list->message[n], &list->request[n]);
}

const hc_method hc_isend_method = {.name = "isend", .post = post};
