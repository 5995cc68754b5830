// Saying where a rank was when it crashed.
#pragma once

// From now on a crash prints the rank, host, phase, step and a backtrace, and then takes the course
// that it would have taken.
void hc_crash_report_install(void);

// Adds a likely cause to that report. The text is not copied.
void hc_crash_report_hint(const char *text);
