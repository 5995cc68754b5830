// The writing of a report's files, for report.c.
#pragma once

#include "app/report/report.h"

// Gives the tree the verdict "fail", the error, and no figure of merit.
void hc_report_record_failure(json_t *tree, const hc_error *error);

// Does nothing except on rank 0.
bool hc_report_write(const json_t *tree, const hc_settings *settings, hc_error *error);

// Between these calls a deadline writes these results. Calls for other results in between, as for
// the problems of a suite, do nothing.
void hc_report_watch_deadlines(const hc_results *results, const hc_settings *settings);
void hc_report_forget_deadlines(const hc_results *results);
