// The rows of progress, and when one is due.
#include "app/report/report.h"

#include <math.h>
#include <unistd.h>

hc_progress hc_progress_begin(int64_t first, int64_t every) {
    hc_say("\n%12s %12s %8s %13s %12s %12s\n", "step", "model time", "CFL", "energy, J/kg",
           "step time", "time left");
    return (hc_progress){.first = first,
                         .every = every,
                         .shown = -1,
                         .began = hc_now(),
                         .terminal = every == 0 && isatty(STDOUT_FILENO)};
}

// A log gets a row for each tenth of the run, and at least one a minute.
bool hc_progress_due(const hc_progress *progress, const hc_run *run) {
    const int64_t step = run->model->clock.step;
    if (progress->shown < 0 || step == run->last_step)
        return true;
    if (progress->every > 0)
        return step % progress->every == 0;
    return hc_now() - progress->shown_at > (progress->terminal ? 0.2 : 60) ||
           10 * (step - progress->shown) >= run->last_step - progress->first;
}

void hc_progress_show(hc_progress *progress, const hc_run *run, hc_vitals vitals) {
    const hc_clock *clock = &run->model->clock;
    const double now = hc_now(), timed = (double)(run->steps - progress->steps);
    const double done = (double)(clock->step - progress->first);
    const double to_do = (double)(run->last_step - clock->step);
    hc_say("%s%12lld %12s %8.3f %13.5e %12s %12s%s", progress->terminal ? "\r" : "",
           (long long)clock->step, hc_seconds_text(clock->time).text, vitals.cfl, vitals.energy,
           hc_seconds_text(timed > 0 ? (run->seconds - progress->seconds) / timed : NAN).text,
           hc_seconds_text(done > 0 ? round((now - progress->began) * to_do / done) : NAN).text,
           progress->terminal ? "" : "\n");
    progress->shown = clock->step;
    progress->shown_at = now;
    progress->steps = run->steps;
    progress->seconds = run->seconds;
}
