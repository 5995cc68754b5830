// halocline compare: reads reports, and prints each against the first.
#include "app/commands/commands.h"
#include "app/report/report.h"

#include <stdlib.h>
#include <string.h>

// Takes "5" or "5%".
static bool read_regression(const char *text, hc_comparison_options *options, hc_error *error) {
    char *end;
    const double percent = strtod(text, &end);
    options->least_speed_up = 1 - percent / 100;
    return (end > text && !end[*end == '%'] && percent >= 0 && percent < 100) ||
           hc_fail(error, HC_EXIT_INPUT,
                   "--max-regression takes a percentage under 100, such as 5");
}

bool hc_compare_command(int count, char **arguments, hc_error *error) {
    static const char limit[] = "--max-regression=";
    json_t **reports = (json_t **)hc_allocate((size_t)count + 1, sizeof(json_t *));
    hc_comparison_options options = {0};
    int named = 0;
    bool ok = true;
    for (int n = 0; ok && n < count; n++)
        if (strcmp(arguments[n], "--csv") == 0) {
            options.csv = true;
        } else if (strcmp(arguments[n], "--max-regression") == 0) {
            ok = read_regression(++n < count ? arguments[n] : "", &options, error);
        } else if (strncmp(arguments[n], limit, strlen(limit)) == 0) {
            ok = read_regression(arguments[n] + strlen(limit), &options, error);
        } else {
            arguments[named] = arguments[n];
            reports[named] = hc_report_read(arguments[n], error);
            ok = reports[named++] != NULL;
        }
    ok = ok && (named > 0 || hc_fail(error, HC_EXIT_INPUT, "name the reports to compare")) &&
         (hc_json_says(reports[0], "command", "diagnose")
              ? hc_diagnoses_compare
              : hc_reports_compare)(named, reports, arguments, options, error);
    for (int n = 0; n < named; n++)
        json_decref(reports[n]);
    free((void *)reports);
    return ok;
}
