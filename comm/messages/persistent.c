// The method `persistent`: MPI is told of each message once, and an exchange only starts them.
#include "comm/messages.h"

static void create_requests(hc_messages *m) {
    const hc_message_list *in = &m->list[HC_RECEIVE], *out = &m->list[HC_SEND];
    for (int n = 0; n < in->count; n++)
        MPI_Recv_init(in->message[n].address, (int)in->message[n].bytes, MPI_BYTE,
                      in->message[n].peer, in->message[n].tag, m->domain->comm, &in->request[n]);
    for (int n = 0; n < out->count; n++)
        MPI_Send_init(out->message[n].address, (int)out->message[n].bytes, MPI_BYTE,
                      out->message[n].peer, out->message[n].tag, m->domain->comm, &out->request[n]);
}

static void free_requests(hc_messages *m) {
    for (int n = 0; n < m->count; n++)
        MPI_Request_free(&m->requests[n]);
}

// MPI_Startall may start them in any order. That is safe, since no two have the same peer and tag.
static void post(hc_messages *m, hc_way way) {
    if (m->list[way].count > 0)
        MPI_Startall(m->list[way].count, m->list[way].request);
}

const hc_method hc_persistent_method = {.name = "persistent",
                                        .needs_kept_buffers =
                                            "a persistent request is tied to its buffer",
                                        .open = create_requests,
                                        .close = free_requests,
                                        .post = post};
