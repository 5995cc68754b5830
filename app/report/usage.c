// Where the time and the memory went.
#include "app/report/console.h"
#include "app/report/report.h"
#include "comm/collective.h"
#include "comm/world.h"

typedef struct {
    double calls[HC_TIMER_COUNT], most[HC_TIMER_COUNT], minus_least[HC_TIMER_COUNT]; // one maximum
    double sum[HC_TIMER_COUNT];
} timer_table;

static timer_table reduce_timers(void) {
    timer_table table;
    for (int timer = 0; timer < HC_TIMER_COUNT; timer++) {
        const hc_timer_total total = hc_timer_read((hc_timer)timer);
        table.calls[timer] = (double)total.calls;
        table.most[timer] = table.sum[timer] = total.seconds;
        table.minus_least[timer] = -total.seconds;
    }
    hc_allreduce(MPI_COMM_WORLD, &table, 3 * HC_TIMER_COUNT, MPI_DOUBLE, MPI_MAX);
    hc_allreduce(MPI_COMM_WORLD, table.sum, HC_TIMER_COUNT, MPI_DOUBLE, MPI_SUM);
    return table;
}

void hc_report_timers(hc_report *report) {
    const timer_table table = reduce_timers();
    json_t *timers = json_array();
    hc_say("\n%-24s %10s %11s %11s %11s %7s\n", "Timers, s over ranks", "calls", "min", "mean",
           "max", "of step");
    for (hc_timer timer = HC_TIMER_SETUP; timer < HC_TIMER_COUNT; timer++) {
        if (table.calls[timer] == 0)
            continue;
        const hc_timer parent = hc_timer_parent(timer);
        const int indent = parent == HC_TIMER_NONE ? 2 : 4;
        const double least = -table.minus_least[timer], most = table.most[timer];
        const double mean = table.sum[timer] / hc_world_get()->ranks;
        hc_say("%*s%-*s %10.0f %11.4f %11.4f %11.4f", indent, "", 24 - indent, hc_timer_name(timer),
               table.calls[timer], least, mean, most);
        if (parent == HC_TIMER_STEP)
            hc_say(" %6.1f%%", 100 * table.sum[timer] / table.sum[parent]);
        hc_say("\n");
        json_array_append_new(
            timers,
            json_pack("{ss ss? sI sf sf sf}", "name", hc_timer_name(timer), "part_of",
                      parent == HC_TIMER_NONE ? NULL : hc_timer_name(parent), "calls",
                      (json_int_t)table.calls[timer], "min", least, "mean", mean, "max", most));
    }
    hc_report_set(report, "timers", timers);
}

void hc_report_arenas(hc_report *report, const hc_job *job) {
    json_t *arenas = json_object();
    hc_say("\n%-24s %10s %11s %11s %11s\n", "Arenas, most of any rank", "peak", "held",
           "allocations", "in steps");
    for (int space = 0; space < HC_SPACE_COUNT; space++) {
        const hc_arena *arena = job->device->arena[space];
        const hc_arena_usage usage = hc_arena_usage_of(arena);
        json_int_t most[4] = {(json_int_t)usage.peak, (json_int_t)usage.held,
                              usage.system_allocations, job->step_allocations[space]};
        hc_allreduce(job->domain->comm, most, 4, MPI_LONG_LONG, MPI_MAX);
        if (most[2] > 0)
            hc_say("  %-22s %10s %11s %11lld %11lld\n", hc_arena_name(arena),
                   hc_bytes_text((double)most[0]).text, hc_bytes_text((double)most[1]).text,
                   most[2], most[3]);
        json_object_set_new(arenas, hc_arena_name(arena),
                            json_pack("{sI sI sI sI}", "peak", most[0], "held", most[1],
                                      "system_allocations", most[2], "system_allocations_in_steps",
                                      most[3]));
    }
    hc_report_set(report, "arenas", arenas);
}
