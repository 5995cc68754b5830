// What Linux says of a node's adapters and GPUs. `root` is where sysfs is mounted. Whatever
// is missing or unreadable counts as 0.
#pragma once

#include <stdbool.h>

typedef struct {
    float width, max_width; // lanes
    float speed, max_speed; // GT/s
} hc_pcie;

typedef struct {
    char name[32]; // such as "mlx5_0/1" or "eth0"
    bool up;
    float rate; // Gbit/s
    hc_pcie pcie;
} hc_adapter;

// Lists the InfiniBand ports and then the other physical network interfaces, and returns how many.
int hc_sysfs_adapters(const char *root, hc_adapter *adapters, int room);

// `bus_id` is a PCI address such as "0000:3B:00.0", in either case.
hc_pcie hc_sysfs_pcie(const char *root, const char *bus_id);
