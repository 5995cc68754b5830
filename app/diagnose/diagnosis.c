// The findings: suspects, advice and figures.
#include "app/diagnose/diagnosis.h"

#include "comm/collective.h"

#include <stdarg.h>
#include <stdlib.h>

enum { LISTED_SUSPECTS = 6, LISTED_FINDINGS = 2, LISTED_HOSTS = 12 };

static const char *text_of(const json_t *object, const char *field) {
    return json_string_value(json_object_get(object, field));
}

void hc_suspect(hc_diagnosis *d, int rank, int peer, const char *remedy, const char *format, ...) {
    char reason[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    json_t *finding = json_pack("{ss so so}", "probe", d->probe, "reason", hc_json_text(reason),
                                "remedy", hc_json_text(remedy));
    if (peer >= 0)
        json_object_set_new(finding, "peer", json_integer(peer));
    if (!d->suspects[rank]) {
        d->suspects[rank] = json_pack("{si so s[]}", "rank", rank, "host",
                                      hc_json_text(d->berths[rank].host), "findings");
        json_object_update(d->suspects[rank], finding);
    }
    json_array_append_new(json_object_get(d->suspects[rank], "findings"), finding);
    d->findings++;
}

static void print_suspect(const json_t *suspect, int rank) {
    const json_t *findings = json_object_get(suspect, "findings");
    char label[24];
    snprintf(label, sizeof label, "rank %d", rank);
    for (size_t n = 0; n < json_array_size(findings) && n < LISTED_FINDINGS; n++) {
        const json_t *finding = json_array_get(findings, n);
        hc_say_item(n == 0 ? label : "", "on %s: %s. Try: %s.", text_of(suspect, "host"),
                    text_of(finding, "reason"), text_of(finding, "remedy"));
    }
}

// A bad node makes suspects of all its ranks, so a long list shows only the first of each node.
void hc_list_suspects(hc_diagnosis *d) {
    int count = 0, listed = 0, nodes = 0;
    for (int rank = 0; d->berths && rank < d->ranks; rank++)
        count += d->suspects[rank] != NULL;
    hc_say("Suspects: %d\n", count);

    json_t *list = json_array();
    bool *seen = hc_allocate((size_t)d->ranks, sizeof *seen);
    char hosts[LISTED_HOSTS * (HC_HOST_SIZE + 1) + 1] = "", *end = hosts;
    for (int rank = 0; d->berths && rank < d->ranks; rank++) {
        if (!d->suspects[rank])
            continue;
        const hc_berth *berth = &d->berths[rank];
        if (count <= LISTED_SUSPECTS || (!seen[berth->node] && listed < LISTED_SUSPECTS)) {
            print_suspect(d->suspects[rank], rank);
            listed++;
        }
        if (!seen[berth->node] && nodes++ < LISTED_HOSTS)
            end += snprintf(end, HC_HOST_SIZE + 1, " %s", berth->host);
        seen[berth->node] = true;
        json_array_append_new(list, d->suspects[rank]);
    }
    if (listed < count)
        hc_say_item("in all", "%d ranks on %d node%s:%s%s. With report.file, all are listed there.",
                    count, nodes, nodes == 1 ? "" : "s", hosts,
                    nodes > LISTED_HOSTS ? " and more" : "");
    hc_report_set(&d->report, "suspects", list);
    free(seen);
}

void hc_advise(hc_diagnosis *d, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    hc_say_item("advice", "%s", text);
    json_array_append_new(json_object_get(d->report.json, "advice"),
                          json_pack("{ss so}", "probe", d->probe, "text", hc_json_text(text)));
}

double hc_figure(hc_diagnosis *d, const char *name, double value) {
    json_object_set_new(d->figures, name, hc_json_number(value));
    return value;
}

double hc_worst(double value) {
    hc_allreduce(MPI_COMM_WORLD, &value, 1, MPI_DOUBLE, MPI_MAX);
    return value;
}

static int far_partner(int rank, int ranks) {
    const int half = ranks / 2;
    return rank < 2 * half ? hc_shifted_partner(rank, ranks, half, 0) : rank;
}

hc_channel hc_far_channel(const hc_diagnosis *d, hc_halo_path path) {
    return (hc_channel){d->domain, d->device, path, far_partner(d->rank, d->ranks), d->crowded};
}

void hc_suspect_spoilt(hc_diagnosis *d, bool intact, const char *how, const char *remedy) {
    bool *all = hc_gather(MPI_COMM_WORLD, &intact, sizeof intact);
    for (int rank = 0; all && rank < d->ranks; rank++)
        if (!all[rank])
            hc_suspect(d, rank, far_partner(rank, d->ranks), remedy,
                       "a message from rank %d arrived corrupted, %s", far_partner(rank, d->ranks),
                       how);
    free(all);
}
