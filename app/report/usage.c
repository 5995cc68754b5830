// Where the time and the memory went.
#include "app/report/console.h"
#include "app/report/report.h"
#include "comm/collective.h"
#include "comm/runtime.h"

void hc_report_timers(hc_report *report) {
    json_t *timers = json_array();
    hc_say("\n%-24s %10s %11s %11s %11s %7s\n", "Timers, s over ranks", "calls", "min", "mean",
           "max", "of step");
    double step = 0;
    for (const hc_timer *timer = hc_first_timer(); timer; timer = timer->next) {
        double most[] = {(double)timer->total.calls, timer->total.seconds, -timer->total.seconds};
        double mean = timer->total.seconds / hc_world_get()->ranks;
        hc_allreduce(MPI_COMM_WORLD, most, 3, MPI_DOUBLE, MPI_MAX);
        hc_allreduce(MPI_COMM_WORLD, &mean, 1, MPI_DOUBLE, MPI_SUM);
        if (most[0] == 0)
            continue;
        const int indent = timer->part_of ? 4 : 2;
        step = timer == &hc_step_timer ? mean : step;
        hc_say("%*s%-*s %10.0f %11.4f %11.4f %11.4f", indent, "", 24 - indent, timer->name, most[0],
               -most[2], mean, most[1]);
        if (timer->part_of == &hc_step_timer)
            hc_say(" %6.1f%%", 100 * mean / step);
        hc_say("\n");
        json_array_append_new(
            timers, json_pack("{ss ss? sI sf sf sf}", "name", timer->name, "part_of",
                              timer->part_of ? timer->part_of->name : NULL, "calls",
                              (json_int_t)most[0], "min", -most[2], "mean", mean, "max", most[1]));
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
