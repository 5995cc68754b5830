// The monitor of a run: the watch, the budgets and the injected faults, each at its moment.
#include "verify/state/state.h"

#include <stdlib.h>

struct hc_monitor {
    hc_model *model;
    int every;
    hc_budget opening;
    hc_watch watch;
    hc_injection injection;
    bool looked; // at the state as it now is
    bool blown_up;
    hc_error blow_up;
};

hc_monitor *hc_monitor_create(hc_model *model, const hc_monitor_settings *settings) {
    hc_monitor *monitor = hc_allocate(1, sizeof *monitor);
    monitor->model = model;
    monitor->every = hc_imin(settings->every, HC_WATCH_EVERY_MAX);
    monitor->opening = hc_budget_open(model);
    monitor->watch = hc_watch_create(model);
    monitor->injection = hc_injection_plan(model, settings->last_step, settings->seed);
    hc_watch_columns(&monitor->watch);
    return monitor;
}

void hc_monitor_destroy(hc_monitor *monitor) {
    if (!monitor)
        return;
    hc_watch_destroy(&monitor->watch);
    hc_budget_destroy(&monitor->opening);
    free(monitor);
}

bool hc_monitor_look(hc_monitor *monitor, hc_vitals *vitals, hc_error *error) {
    if (!monitor->looked && !monitor->blown_up)
        monitor->blown_up = !hc_watch_look(&monitor->watch, &monitor->blow_up);
    monitor->looked = true;
    const double volume = monitor->opening.integral[0].gross;
    if (vitals)
        *vitals = (hc_vitals){monitor->watch.rate * monitor->model->settings.dt,
                              volume > 0 ? monitor->watch.energy / volume : 0};
    if (monitor->blown_up)
        *error = monitor->blow_up;
    return !monitor->blown_up;
}

bool hc_monitor_step(hc_monitor *monitor, hc_error *error) {
    monitor->looked = false;
    hc_watch_columns(&monitor->watch);
    // One step spreads a NaN to every field, so a planted one is looked for at once. The report
    // can then be held against where it was planted.
    const bool struck = hc_inject(&monitor->injection, monitor->model);
    if (monitor->every == 0)
        return true;
    const bool due = monitor->model->clock.step % monitor->every == 0 ||
                     (struck && monitor->injection.fault == HC_FAULT_NAN);
    return !due || hc_monitor_look(monitor, NULL, error);
}

void hc_monitor_finish(hc_monitor *monitor, hc_checks *checks) {
    hc_error error;
    const bool healthy = hc_monitor_look(monitor, NULL, &error);
    hc_checks_add(checks, "no blow-up", healthy, !healthy, 0, "%s",
                  healthy ? "no value is absurd, and no column has run dry" : error.text);
    hc_budget_check(&monitor->opening, monitor->model, healthy ? NULL : "the model blew up",
                    checks);
}
