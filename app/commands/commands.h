// The commands. To add one, write its file, declare it here, and give it a row in app/main.c.
#pragma once

#include "app/settings/settings.h"

// Gets the arguments after the command's name, with MPI started if its row says so. Returns the
// same on every rank: on failure, main prints the error once and exits with its status, which for a
// failed check is HC_EXIT_CHECK.
typedef bool hc_command(int count, char **arguments, hc_error *error);

hc_command hc_run_command;
hc_command hc_verify_command;
hc_command hc_bench_command;
hc_command hc_tender_command;
hc_command hc_suite_command;
hc_command hc_audit_command;
hc_command hc_diagnose_command;
hc_command hc_plan_command;
hc_command hc_compare_command;
hc_command hc_keys_command;

// The work of `bench`, which `suite` and `audit` do too. Collective over the world.
bool hc_play_benchmark(const hc_settings *settings, const hc_problem *problem, hc_results *results,
                       hc_error *error);
