// Prints a tender, the end of a suite, and the verdicts of an audit.
#include "app/report/report.h"

void hc_print_tender(const json_t *tree) {
    const json_t *tender = json_object_get(tree, "tender");
    if (*hc_json_get_text(tender, "name"))
        hc_show(tender, "tender", "{name}");
    hc_show(tender, "terms", "{precision} precision, {nodes} node%s or more; the run rules %s",
            hc_json_get(tender, "nodes") == 1 ? "" : "s",
            hc_json_is(tender, "official") ? "must hold" : "need not hold");
    hc_say("\nProblem          size          seed  duration   fill weight reference min_score\n");
    HC_EACH_ITEM (problem, n, tender, "problems")
        hc_show(problem, NULL,
                "  {problem:-14} {size:-6} {seed:11} {duration:9time} %s {weight:6.3g} "
                "{reference:9.3g} {min_score:9.3g}\n",
                *hc_json_get_text(problem, "copies") ? "{copies:6}" : "{fill:6.3g}");
}

static void print_list(const json_t *object, const char *list, const char *label) {
    HC_EACH_ITEM (item, n, object, list)
        hc_say_item(label, "%s", json_string_value(item));
}

void hc_print_suite(const json_t *tree) {
    hc_say("\nSuite            verdict  cell-steps/s   years a day    rounds  duration\n");
    HC_EACH_ITEM (problem, n, tree, "problems")
        hc_show(problem, NULL,
                "  {problem:-14} {verdict:-7} {measured_cell_steps_per_second:13.4g} "
                "{simulated_years_per_day:13.4g} {rounds:9} {duration:9time}\n");
    hc_say("\n");
    if (json_array_size(json_object_get(tree, "objections")) > 0)
        hc_say("An audit will reject this report:\n");
    else
        hc_say("This report meets the tender, if the audit finds its answers right.\n");
    print_list(tree, "objections", "reason");
    if (hc_json_get(tree, "score") > 0)
        hc_show(tree, NULL, "score: {score:.4g}\n");
}

void hc_print_audit(const json_t *tree) {
    const size_t count = json_array_size(json_object_get(tree, "submissions"));
    bool any_accepted = false;
    HC_EACH_ITEM (submission, n, tree, "submissions") {
        any_accepted |= hc_json_is(submission, "accepted");
        hc_say("\n");
        hc_show(submission, hc_json_is(submission, "accepted") ? "accepted" : "REJECTED", "{file}");
        print_list(submission, "reasons", "reason");
        print_list(submission, "notes", "note");
    }
    if (any_accepted)
        hc_say("\nPlace       score  label      machine and report\n");
    for (size_t place = 1; place <= count; place++)
        HC_EACH_ITEM (submission, n, tree, "submissions")
            if (hc_json_get(submission, "place") == (double)place)
                hc_show(submission, NULL,
                        "{place:5} {score:11.4g}  {machine/label:-10.10} %s{file}\n",
                        json_is_string(hc_json_at(submission, "machine/name")) ? "{machine/name}, "
                                                                               : "");
    hc_say("\n");
}
