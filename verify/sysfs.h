// What Linux says of a node's hardware. `root` is where sysfs is mounted. A number that is missing
// or unreadable counts as 0.
#pragma once

#include "memory/text.h"

#include <glob.h>

typedef struct {
    char text[1280];
} hc_sysfs_path;

hc_sysfs_path hc_sysfs_join(const char *folder, const char *name);

// A file's first line, without the line's end. It is empty if the file cannot be read.
hc_line hc_sysfs_line(const char *folder, const char *name);

// The paths in a folder that match a pattern, in order. The caller frees them with globfree.
glob_t hc_sysfs_find(const char *folder, const char *pattern);

// The node's physical cores that are online.
int hc_sysfs_cores(const char *root);

typedef struct {
    float width, max_width; // lanes
    float speed, max_speed; // GT/s
} hc_pcie;

enum { HC_PCIE_LINKS = 4 };

// The links from a card up to the processor: its own, and then one above each PCIe switch.
typedef struct {
    hc_pcie card; // its own link, with the most that the card could do in any slot
    struct {
        char address[16]; // of the card or the switch at the lower end
        hc_pcie pcie;     // with the most that both ends can do
    } link[HC_PCIE_LINKS];
} hc_pcie_path;

typedef struct {
    char name[32]; // such as "mlx5_0/1" or "eth0"
    char kind[16]; // such as "InfiniBand" or "Ethernet", or empty
    bool up;
    float rate; // Gbit/s
    hc_pcie_path path;
} hc_adapter;

// Lists the InfiniBand ports and then the other physical network interfaces, and returns how many.
int hc_sysfs_adapters(const char *root, hc_adapter *adapters, int room);

// `bus_id` is a PCI address such as "0000:3B:00.0", in either case.
hc_sysfs_path hc_sysfs_pci_folder(const char *root, const char *bus_id);
hc_pcie_path hc_sysfs_pcie(const char *root, const char *bus_id);
