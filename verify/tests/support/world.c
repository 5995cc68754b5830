// The world of a test program.
#include "verify/tests/support/world.h"

#include "comm/runtime.h"

void hc_test_world_start(void) {
    hc_error error;
    if (!hc_world_start(&error))
        hc_fatal(error.status, "%s", error.text);
    hc_world_set_timeout(60);
}
