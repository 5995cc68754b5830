// A fuzzer's entry to the reader of reports, and to all that `compare` does with what it accepts.
// A byte of value 1 divides the input into two reports.
#include "app/report/report.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *bytes = (const char *)data, *cut = memchr(data, 1, size);
    const size_t first = cut ? (size_t)(cut - bytes) : size, second = cut ? first + 1 : 0;
    char *names[] = {"=first", "a \"second\", with a name of over 22 letters"};
    hc_error error = {0};
    json_t *reports[] = {hc_report_parse(names[0], bytes, first, &error),
                         hc_report_parse(names[1], bytes + second, size - second, &error)};
    const bool ok =
        reports[0] && reports[1] &&
        hc_reports_compare(2, reports, names, (hc_comparison_options){.csv = false}, &error) &&
        hc_reports_compare(2, reports, names, (hc_comparison_options){.csv = true}, &error);
    if (!ok && (error.status != HC_EXIT_INPUT || !*error.text))
        abort(); // a refusal without a cause
    json_decref(reports[0]);
    json_decref(reports[1]);
    return 0;
}
