// halocline tender: checks a tender without running it, and says what a job for it must ask for.
#include "app/tender/tender.h"
#include "app/commands/commands.h"
#include "app/report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Beside its duration, a problem has its set-up and the rest of its last round. Both take longer
// when it fills memory. The job files ask for a signal five minutes before their limit.
enum { MINUTES_A_PROBLEM = 3, MINUTES_TO_FILL = 7, MINUTES_OF_WARNING = 5 };

static bool count_minutes(const hc_tender *tender, int count, char **arguments, double *minutes,
                          hc_error *error) {
    hc_settings settings;
    bool ok = hc_tender_command_settings(tender, count, arguments, &settings, error);
    *minutes = MINUTES_OF_WARNING;
    for (int n = 0; ok && n < tender->count; n++) {
        ok = hc_tender_settings(tender, n, count, arguments, &settings, error);
        const double duration = settings.bench.duration;
        *minutes += (duration < 0 ? HC_DEFAULT_BENCH_SECONDS : duration) / 60 + MINUTES_A_PROBLEM +
                    (settings.bench.fill > 0 ? MINUTES_TO_FILL : 0);
    }
    *minutes = ceil(*minutes);
    return ok;
}

bool hc_tender_command(int count, char **arguments, hc_error *error) {
    const char *only = ""; // a number alone, for a script
    int kept = 0;
    for (int n = 0; n < count; n++)
        if (strcmp(arguments[n], "--minutes") == 0 || strcmp(arguments[n], "--nodes") == 0)
            only = arguments[n];
        else
            arguments[kept++] = arguments[n];
    hc_tender *tender = hc_tender_load(kept, arguments, error);
    double minutes = 0;
    const bool ok = tender && count_minutes(tender, kept - 1, arguments + 1, &minutes, error);
    if (ok && *only) {
        hc_say("%.0f\n", strcmp(only, "--nodes") == 0 ? tender->nodes : minutes);
    } else if (ok) {
        json_t *tree = json_pack("{so}", "tender", hc_json_tender(tender));
        hc_print_tender(tree);
        json_decref(tree);
        hc_say("\ntime limit: %.0f minutes\n", minutes);
    }
    free(tender);
    return ok;
}
