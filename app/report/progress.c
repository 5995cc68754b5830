// The rows of progress, and when one is due.
#include "app/report/progress.h"

#include "app/report/console.h"

#include <math.h>
#include <unistd.h>

hc_progress hc_progress_begin(int64_t first, int64_t last, int64_t every) {
    hc_say("\n%12s %12s %8s %13s %12s %12s\n", "step", "model time", "CFL", "energy, J/kg",
           "step time", "time left");
    return (hc_progress){.first = first,
                         .last = last,
                         .every = every,
                         .shown = -1,
                         .began = hc_now(),
                         .terminal = every == 0 && isatty(STDOUT_FILENO)};
}

// A log gets a row for each tenth of the run, and at least one a minute.
bool hc_progress_due(const hc_progress *progress, int64_t step) {
    if (progress->shown < 0 || step == progress->last)
        return true;
    if (progress->every > 0)
        return step % progress->every == 0;
    return hc_now() - progress->shown_at > (progress->terminal ? 0.2 : 60) ||
           10 * (step - progress->shown) >= progress->last - progress->first;
}

void hc_progress_show(hc_progress *progress, const hc_clock *clock, hc_vitals vitals) {
    const hc_timer_total stepping = hc_step_timer.total;
    const double now = hc_now(), timed = (double)(stepping.calls - progress->stepping.calls);
    const double done = (double)(clock->step - progress->first);
    const double to_do = (double)(progress->last - clock->step);
    hc_say(
        "%s%12lld %12s %8.3f %13.5e %12s %12s%s", progress->terminal ? "\r" : "",
        (long long)clock->step, hc_seconds_text(clock->time).text, vitals.cfl, vitals.energy,
        hc_seconds_text(timed > 0 ? (stepping.seconds - progress->stepping.seconds) / timed : NAN)
            .text,
        hc_seconds_text(done > 0 ? round((now - progress->began) * to_do / done) : NAN).text,
        progress->terminal ? "" : "\n");
    progress->shown = clock->step;
    progress->shown_at = now;
    progress->stepping = stepping;
}

void hc_progress_end(const hc_progress *progress) {
    if (progress->terminal)
        hc_say("\n");
}
