// A simulated slow link, which delays the arrival of what a rank sends. Messages queue for its
// bandwidth, and like real large ones they move only while it is polled. With no simulated
// bandwidth or latency it does nothing.
#pragma once

#include <mpi.h>
#include <stddef.h>

// Times are in s. The link has a clock of its own, which stands still unless it is polled.
typedef struct {
    double bandwidth, latency; // B/s, or 0 for no limit; s
    double clock, polled_at;
    double free_at; // by its clock, when the last bytes will have left
} hc_link;

// Call these when an exchange's sends are posted, whenever it is polled, and before its wait. `due`
// is the time of arrival by the link's clock, as hc_link_send returns it.
double hc_link_send(hc_link *link, size_t bytes);
void hc_link_poll(hc_link *link);
void hc_link_wait(hc_link *link, double due, int count, MPI_Request *requests);
