// Runs overlapped_step on the model's own exchange, with time counted in rows.
// ranks: 2
#include "comm/halo.h"
#include "docs/course/checks/harness.h"

enum { ROWS = 32, ROWS_PER_POLL = 4 }; // after a poll, the link moves for this many rows

static hc_halo *plan;
static hc_field field;
static hc_real result[ROWS];
static int computed, hidden, since_poll;

// The linker redirects the exercise's calls to the second function. The first is the original.
void __real_hc_halo_progress(hc_halo *halo);
void __wrap_hc_halo_progress(hc_halo *halo) {
    say("|");
    since_poll = 0;
    __real_hc_halo_progress(halo);
}

static hc_real *row(int j) {
    return field.at + j * field.layout.pitch;
}

static hc_real initial_value(int j) {
    return (hc_real)(1 + hc_wrap(plan->domain->place.y + j, 2 * ROWS));
}

void compute_row(int j) {
    if (j >= 0 && j < ROWS)
        result[j] = *row(j - 1) + *row(j) + *row(j + 1);
    const bool in_flight = plan->messages->state != HC_MESSAGES_IDLE;
    const bool moving = in_flight && since_poll++ < ROWS_PER_POLL;
    say("%c", moving ? '=' : in_flight ? '-' : '.');
    hidden += moving;
    computed++;
}

void check(void) {
    hc_device *device = open_device(HC_BACKEND_CPU, EAGER); // the CPU has no queues
    hc_error error;
    hc_domain *domain = hc_domain_create(MPI_COMM_WORLD, device, partition_grid(1, 2 * ROWS, 2, 1),
                                         &(hc_comm_settings){0}, &error);
    if (!domain)
        hc_fatal(error.status, "%s", error.text);
    field = hc_field_create(device, "field", hc_layout_of(1, ROWS, 1), 1, 1);
    plan = hc_halo_create(domain, &(hc_halo_group){"field", 1, 1, {&field}});
    for (int j = 0; j < ROWS; j++)
        *row(j) = initial_value(j);

    say("A row with the link moving (=), stalled (-) or empty (.); a poll (|):\n  ");
    overlapped_step(plan, ROWS);
    say("\n");
    int right = 0;
    for (int j = 0; j < ROWS; j++)
        right += result[j] == initial_value(j - 1) + initial_value(j) + initial_value(j + 1);
    require(right == ROWS && computed == ROWS, "%d rows computed, and %d of %d are right", computed,
            right, ROWS);
    require(hidden >= ROWS - 2, "the link moves during %d rows of a possible %d", hidden, ROWS - 2);

    hc_halo_destroy(plan);
    hc_field_destroy(device, &field);
    hc_domain_destroy(domain);
    hc_device_close(device);
}
