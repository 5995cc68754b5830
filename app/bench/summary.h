// What a benchmark adds to a report. Calls are collective over the world.
#pragma once

#include "app/bench/rounds.h"
#include "app/report/report.h"

// The problem, its revision, size and copies.
void hc_report_problem(hc_report *report, const hc_problem *problem);

// Each rank's host, cores and driver, and rank 0's MPI, OpenMP and GPU variables.
void hc_report_provenance(hc_report *report, const hc_job *job);

// The spread of the rounds, the slowest steps, traffic, waiting and the digests.
void hc_report_rounds(hc_report *report, const hc_rounds *rounds);
void hc_report_suspects(hc_report *report, const hc_rounds *rounds);

// Whether the run rules held, as far as the program can tell, and if not, why.
void hc_report_official(hc_report *report, const hc_problem *problem, const hc_rounds *rounds,
                        bool passed);
