// A pretended slow link, which delays the arrival of an exchange. Like a real large message, one on
// this link moves only while it is polled. With no simulated bandwidth or latency it does nothing.
#pragma once

#include "comm/domain.h"

typedef struct {
    double remaining, polled_at; // s
} hc_link;

// Call these when an exchange's sends are posted, whenever it is polled, and before its wait.
void hc_link_send(hc_link *link, const hc_comm_settings *settings, size_t bytes);
void hc_link_poll(hc_link *link);
void hc_link_wait(hc_link *link, int count, MPI_Request *requests);
