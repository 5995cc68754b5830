// Prints the estimate of `plan`.
#include "app/report/report.h"

void hc_print_estimate(const json_t *tree) {
    const json_t *estimate = json_object_get(tree, "estimate");
    if (json_array_size(json_object_get(estimate, "rounds")) > 0)
        hc_say("\nRounds of messages in a step  times  busiest link      in all      hidden\n");
    HC_EACH_ITEM (round, n, estimate, "rounds")
        hc_show(round, NULL,
                "  {name:-26} {times:6} {link_bytes:13bytes} {seconds:11time} {hidden:11time}\n");
    hc_say("\nAn estimate of a step, not a measurement\n");
    hc_show(estimate, "compute", "{compute:time}");
    hc_show(estimate, "messages", "{messages:time}, of which compute hides {hidden:time}");
    hc_show(estimate, "reductions", "{reductions:time}, in {reductions_per_step} calls");
    hc_show(tree, "estimate",
            "{estimated_seconds_per_step:time} a step, or {estimate/cell_steps_per_second:.3g} "
            "cell-steps a second");
    hc_show(estimate, "model", "{model}");
    HC_EACH_ITEM (warning, n, estimate, "warnings")
        hc_say_item("warning", "%s", json_string_value(warning));
}
