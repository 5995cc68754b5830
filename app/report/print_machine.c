// Prints what the machine is made of, and the energy that it used.
#include "app/report/report.h"

// The GPU is printed with the back end.
void hc_print_hardware(const json_t *tree) {
    const json_t *machine = json_object_get(tree, "machine");
    if (!machine)
        return;
    const bool named = *hc_json_get_text(machine, "name"),
               labelled = *hc_json_get_text(machine, "label");
    hc_show(machine, "name", "{name}%s{label}", named && labelled ? ", " : "");
    hc_show(machine, "node", "%s%s{memory:bytes}%s",
            *hc_json_get_text(machine, "cpu") ? "{cpu}, " : "",
            hc_json_get(machine, "cores") > 0 ? "{cores}-core, " : "",
            hc_json_is(machine, "uniform") ? "" : "; other nodes differ");
    const size_t adapters = json_array_size(json_object_get(machine, "adapters"));
    if (adapters > 1)
        hc_show(machine, "adapters", "{adapters/0}; the report lists all %zu", adapters);
    else
        hc_show(machine, "adapter", "{adapters/0}");
}

void hc_print_energy(const json_t *tree) {
    if (hc_json_get(tree, "joules") > 0)
        hc_show(tree, "energy", "{joules:.4g} J at a mean of {watts:.0f} W, from {joules_source}");
}
