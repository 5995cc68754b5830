// A RAPL counter that wraps at 50 J, and gains 20 J each time a file named energy_uj is opened.
// Each reading adds its time to the file readings.txt.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

FILE *fopen(const char *filename, const char *modes) {
    __typeof__(&fopen) next = (__typeof__(&fopen))dlsym(RTLD_NEXT, "fopen");
    if (!strstr(filename, "/energy_uj"))
        return next(filename, modes);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    FILE *readings = next("readings.txt", "a");
    fprintf(readings, "%lld.%09ld\n", (long long)now.tv_sec, now.tv_nsec);
    fclose(readings);

    static int joules;
    static char text[32];
    joules = (joules + 20) % 50;
    return fmemopen(text, (size_t)snprintf(text, sizeof text, "%d000000\n", joules), "r");
}

// Its name in a build whose HDF5 asks for large files.
FILE *fopen64(const char *filename, const char *modes) {
    return fopen(filename, modes);
}
