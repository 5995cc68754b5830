// A node with the files of a GPU's driver, though not its GPUs: paths in /dev and /sys/module are
// looked up in the folder SAMPLE_NODE. The GPU's runtime opens them by other calls, and finds none.
// The folder may also have a proc/cpuinfo, for a node with another processor.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static const char *redirect(const char *path) {
    static _Thread_local char moved[4096];
    const char *root = getenv("SAMPLE_NODE");
    if (!root || (strncmp(path, "/dev/", 5) != 0 && strncmp(path, "/sys/module/", 12) != 0 &&
                  strcmp(path, "/proc/cpuinfo") != 0))
        return path;
    snprintf(moved, sizeof moved, "%s%s", root, path);
    return NEXT(access)(moved, F_OK) == 0 ? moved : path;
}

int access(const char *name, int type) {
    return NEXT(access)(redirect(name), type);
}

FILE *fopen(const char *filename, const char *modes) {
    return NEXT(fopen)(redirect(filename), modes);
}

// Its name in a build whose HDF5 asks for large files.
FILE *fopen64(const char *filename, const char *modes) {
    return NEXT(fopen64)(redirect(filename), modes);
}
