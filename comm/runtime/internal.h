// What the files of comm/runtime/ share. Each calls only those before it in this list: world.c,
// crash.c, watchdog.c, wait.c, comm/collective.c, topology.c, cores.c, start.c, census.c.
#pragma once

#include "comm/runtime.h"

// What hc_world_get returns. Only hc_world_start writes it.
extern hc_world hc_this_world;

// Seconds for which a rank delays a fatal message. Many ranks often have the same message, and the
// first to print it ends the others.
double hc_abort_delay(void);

// Starts the thread that holds blocking calls to their deadline. It runs until the process ends.
void hc_watchdog_start(void);

// Stops watching the present blocking call, when the job is about to end with a better message.
void hc_watchdog_disarm(void);

// Seconds that a wait may take, and seconds that a rank then has to answer a ping.
double hc_wait_timeout(void);
double hc_ping_timeout(void);
