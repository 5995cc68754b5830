// Which rank has which GPU.
#pragma once

typedef struct {
    int rank;
    char host[64];
    int gpu, gpus;   // as in hc_device
    char bus_id[32]; // tells GPUs apart when a launcher shows each rank only its own, as GPU 0
} hc_seat;

typedef struct {
    int gpus;    // in use
    int sharing; // ranks whose GPU a lower rank has too
} hc_gpu_census;

// Sorts the seats by host, GPU and rank.
hc_gpu_census hc_count_gpus(hc_seat *seats, int count);
