// Writes what a program asks of the stand-in, a line at a time.
#include "verify/tests/stand_in/log.h"

#include <stdlib.h>
#include <unistd.h>

static FILE *log_file(void) {
    static FILE *file;
    static bool asked;
    const char *folder = asked ? NULL : getenv("STAND_IN_LOG");
    asked = true;
    if (folder) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%d.log", folder, (int)getpid());
        if (!(file = fopen(path, "w")))
            hc_fatal(HC_EXIT_INPUT, "STAND_IN_LOG: cannot write %s", path);
        setvbuf(file, NULL, _IOLBF, 0); // the process may crash or hang
    }
    return file;
}

bool stand_in_is_logging(void) {
    return log_file() != NULL;
}

void stand_in_log(const char *format, ...) {
    if (stand_in_is_logging()) {
        char line[256];
        HC_FORMAT(line, format);
        fprintf(log_file(), "%s\n", line);
    }
}
