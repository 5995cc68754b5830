// Records what the sensors showed during a probe, and judges it.
#include "verify/diagnose/probes.h"

#include <math.h>
#include <stdlib.h>

// Of one kind of reading, on one rank. The numbers are NaN if it has no such sensor.
typedef struct {
    double value; // a counter's rise, summed over the sources; or the greatest reading of a gauge
    double total; // of a counter, since it was last reset
    char source[96]; // that added most to the value
} summary;

// Any of these is a fault of the host. A retransmission is not: the packet may have been lost
// anywhere on its way, and it is the healthy sender that counts it.
static const struct {
    const char *words, *remedy;
} faults[HC_READINGS] = {
    [HC_THROTTLING] = {"its processor was throttled for heat: %.0f events", "check the cooling"},
    [HC_GPU_THROTTLED] = {"its GPU was throttled for heat, or by its power brake",
                          "check the cooling and the power supply"},
    [HC_CORRECTED] = {"its memory had %.0f corrected errors", "replace the memory module or GPU"},
    [HC_UNCORRECTED] = {"its memory had %.0f uncorrected errors",
                        "replace the memory module or GPU"},
    [HC_LINK_ERRORS] = {"its adapters counted %.0f errors", "reseat or replace the cable"},
};

json_t *hc_health_before(const hc_diagnosis *d, hc_part part) {
    return hc_read_health(part, d->settings->sysfs, d->device->bus_id,
                          hc_world_get()->node_rank == 0);
}

static summary summarise(const hc_reading_kind *kind, const json_t *before, const json_t *after) {
    summary s = {NAN, NAN};
    double most = -1;
    const char *source;
    json_t *reading;
    json_object_foreach (json_object_get(after, kind->field), source, reading) {
        const json_t *earlier = json_object_get(json_object_get(before, kind->field), source);
        const double now = json_number_value(reading);
        const double value = !kind->counts ? now
                             : earlier     ? fmax(0, now - json_number_value(earlier))
                                           : 0;
        s.value = kind->counts ? fmax(s.value, 0) + value : fmax(s.value, value);
        s.total = kind->counts ? fmax(s.total, 0) + now : NAN;
        if (value > most)
            snprintf(s.source, sizeof s.source, "%s", source);
        most = fmax(most, value);
    }
    return s;
}

static void judge(hc_diagnosis *d, hc_reading kind, summary (*all)[HC_READINGS]) {
    double *values = hc_allocate((size_t)d->ranks, sizeof *values);
    int count = 0, having = 0;
    for (int rank = 0; rank < d->ranks; rank++) {
        if (!isnan(all[rank][kind].value))
            values[count++] = all[rank][kind].value;
        having += all[rank][kind].value > 0;
    }
    const double typical = hc_typical_time(values, count);
    free(values);
    for (int rank = 0; faults[kind].words && rank < d->ranks; rank++) {
        const summary *s = &all[rank][kind];
        if (!(s->value > 0))
            continue;
        char figure[160];
        snprintf(figure, sizeof figure, faults[kind].words, s->value);
        if (hc_reading_kinds[kind].counts && count > 1)
            hc_append(figure, sizeof figure, ", where %.0f is typical", typical);
        hc_suspect(d, rank, -1, faults[kind].remedy, "during the probe %s; see %s", figure,
                   s->source);
        if (count == 1 || hc_is_host_specific(having, count))
            hc_drain(d, rank);
    }
}

static void record(hc_diagnosis *d, int rank, const summary *readings) {
    json_t *row = json_pack("{si}", "rank", rank);
    for (hc_reading kind = 0; kind < HC_READINGS; kind++) {
        const char *field = hc_reading_kinds[kind].field;
        if (!isnan(readings[kind].value))
            hc_json_add(row, "{sf}", field, readings[kind].value);
        if (!isnan(readings[kind].total)) {
            char name[64];
            snprintf(name, sizeof name, "%s_ever", field);
            hc_json_add(row, "{sf}", name, readings[kind].total);
        }
    }
    if (json_object_size(row) > 1)
        hc_json_append(d->figures, "sensors", "O", row);
    json_decref(row);
}

void hc_health_after(hc_diagnosis *d, hc_part part, json_t *before) {
    json_t *after = hc_health_before(d, part);
    summary own[HC_READINGS];
    for (hc_reading kind = 0; kind < HC_READINGS; kind++)
        own[kind] = summarise(&hc_reading_kinds[kind], before, after);
    json_decref(before);
    json_decref(after);

    summary(*all)[HC_READINGS] = hc_gather(MPI_COMM_WORLD, own, sizeof own);
    hc_json_add(d->figures, "{s[]}", "sensors");
    for (int rank = 0; all && rank < d->ranks; rank++)
        record(d, rank, all[rank]);
    for (hc_reading kind = 0; all && kind < HC_READINGS; kind++)
        judge(d, kind, all);
    free(all);
}
