// Reads the one-line files of sysfs.
#include "verify/sysfs.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

hc_sysfs_path hc_sysfs_join(const char *folder, const char *name) {
    hc_sysfs_path path;
    snprintf(path.text, sizeof path.text, "%.1100s/%.170s", folder, name);
    return path;
}

hc_line hc_sysfs_line(const char *folder, const char *name) {
    hc_line line = hc_first_line(hc_sysfs_join(folder, name).text);
    line.text[strcspn(line.text, "\n")] = '\0';
    return line;
}

// A file may say "Unknown speed", and an unknown rate reads -1.
static float read_number(const char *folder, const char *name) {
    const float number = strtof(hc_sysfs_line(folder, name).text, NULL);
    return number > 0 ? number : 0;
}

// A virtual function has a width of 0 or 255, which is no width.
static hc_pcie read_pcie(const char *device) {
    const hc_pcie link = {
        read_number(device, "current_link_width"), read_number(device, "max_link_width"),
        read_number(device, "current_link_speed"), read_number(device, "max_link_speed")};
    return link.width > 0 && link.width <= 32 && link.max_width <= 32 ? link : (hc_pcie){0};
}

glob_t hc_sysfs_find(const char *folder, const char *pattern) {
    glob_t found = {0};
    glob(hc_sysfs_join(folder, pattern).text, 0, NULL, &found);
    return found;
}

// Cuts the last name off a path, and returns it.
static const char *cut(char *path) {
    char *slash = strrchr(path, '/');
    if (!slash)
        return path;
    *slash = '\0';
    return slash + 1;
}

// The lesser of two limits, of which the second may be unknown.
static float lesser(float limit, float other) {
    return other > 0 && other < limit ? other : limit;
}

// A device's folder lies in that of the port that it is plugged into. If a switch has that port,
// the folder above is the switch's own upstream port, which is the lower end of the next link.
static hc_pcie_path read_pcie_path(const char *device) {
    hc_pcie_path path = {.card = read_pcie(device)};
    char *folder = realpath(device, NULL);
    for (int n = 0; folder && n < HC_PCIE_LINKS; n++) {
        hc_pcie link = read_pcie(folder);
        if (link.width == 0)
            break;
        snprintf(path.link[n].address, sizeof path.link[n].address, "%s", cut(folder));
        link.max_width = lesser(link.max_width, read_number(folder, "max_link_width"));
        link.max_speed = lesser(link.max_speed, read_number(folder, "max_link_speed"));
        path.link[n].pcie = link;
        cut(folder);
    }
    free(folder);
    return path;
}

static hc_adapter read_port(char *path) {
    hc_adapter port = {.up = strstr(hc_sysfs_line(path, "state").text, "ACTIVE") != NULL,
                       .rate = read_number(path, "rate")};
    snprintf(port.kind, sizeof port.kind, "%.15s", hc_sysfs_line(path, "link_layer").text);
    const char *number = cut(path);
    cut(path);
    port.path = read_pcie_path(hc_sysfs_join(path, "device").text);
    snprintf(port.name, sizeof port.name, "%.24s/%.4s", cut(path), number);
    return port;
}

static bool has(const char *folder, const char *name) {
    return access(hc_sysfs_join(folder, name).text, F_OK) == 0;
}

// A Slingshot card and a wireless one both give the type of Ethernet, which is 1.
static const char *kind_of(const char *interface) {
    if (has(interface, "device/cxi"))
        return "Slingshot";
    if (has(interface, "wireless"))
        return "wireless";
    return read_number(interface, "type") == 1 ? "Ethernet" : "";
}

static hc_adapter read_interface(char *path) {
    hc_adapter interface = {.path = read_pcie_path(path)};
    cut(path);
    snprintf(interface.kind, sizeof interface.kind, "%s", kind_of(path));
    interface.up = strncmp(hc_sysfs_line(path, "operstate").text, "up", 2) == 0;
    interface.rate = read_number(path, "speed") / 1000;
    snprintf(interface.name, sizeof interface.name, "%s", cut(path));
    return interface;
}

int hc_sysfs_adapters(const char *root, hc_adapter *adapters, int room) {
    glob_t ports = hc_sysfs_find(root, "class/infiniband/*/ports/*");
    glob_t interfaces = hc_sysfs_find(root, "class/net/*/device");
    int count = 0;
    for (size_t n = 0; n < ports.gl_pathc && count < room; n++)
        adapters[count++] = read_port(ports.gl_pathv[n]);
    for (size_t n = 0; n < interfaces.gl_pathc && count < room; n++) {
        glob_t listed = hc_sysfs_find(interfaces.gl_pathv[n], "infiniband/*");
        if (listed.gl_pathc == 0)
            adapters[count++] = read_interface(interfaces.gl_pathv[n]);
        globfree(&listed);
    }
    globfree(&ports);
    globfree(&interfaces);
    return count;
}

hc_sysfs_path hc_sysfs_pci_folder(const char *root, const char *bus_id) {
    hc_sysfs_path name = hc_sysfs_join("bus/pci/devices", bus_id);
    for (char *letter = name.text; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return hc_sysfs_join(root, name.text);
}

hc_pcie_path hc_sysfs_pcie(const char *root, const char *bus_id) {
    return read_pcie_path(hc_sysfs_pci_folder(root, bus_id).text);
}

// Each core is counted at the first of its hardware threads.
int hc_sysfs_cores(const char *root) {
    glob_t threads = hc_sysfs_find(root, "devices/system/cpu/cpu[0-9]*");
    int cores = 0;
    for (size_t n = 0; n < threads.gl_pathc; n++) {
        const hc_line siblings =
            hc_sysfs_line(threads.gl_pathv[n], "topology/thread_siblings_list");
        const long own = strtol(cut(threads.gl_pathv[n]) + strlen("cpu"), NULL, 10);
        cores += *siblings.text && strtol(siblings.text, NULL, 10) == own;
    }
    globfree(&threads);
    return cores;
}
