// The deadline, and the thread that holds blocking calls to it. For comm/ only: others use the
// calls in comm/runtime.h.
#pragma once

void hc_watchdog_start(void);
void hc_watchdog_stop(void);

// Calls off the watch on the present blocking call, when the job is ending in a better way.
void hc_watchdog_disarm(void);

// Seconds that a wait may take, and that a rank then has to answer a ping.
double hc_watchdog_timeout(void);
double hc_watchdog_grace(void);

// Seconds for which a rank holds back a fatal message. Many ranks often have the same one, and the
// first to speak ends the others.
double hc_watchdog_turn(void);
