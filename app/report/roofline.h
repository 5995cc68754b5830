// The roofline: how near each kernel of the step came to what this machine can do.
#pragma once

#include "app/report/report.h"

// Measures the triad and fma rates, prints the table and adds "roofline" to the report. Call it
// after the steps, on a device with time_kernels set. Rates are means over the ranks. Collective.
void hc_report_roofline(hc_report *report, const hc_job *job, double seconds_per_step);
