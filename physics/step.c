// One time step. Each halo exchange that begins here overlaps with work that does not need it.
// Inside `advance`, the free surface may make further exchanges, and it waits for those.
//
// The interior runs on the compute stream. Packing, unpacking and the edges run on the halo stream.
// On the CPU there are no streams: each call does its work, and the joins do nothing.
#include "physics/nonhydrostatic/nonhydrostatic.h"
#include "physics/stages.h"

// Advances u, v and eta. physics/nonhydrostatic/step.c has the other model's form of this.
static bool hydrostatic_flow(hc_model *model, hc_error *error) {
    hc_device *device = model->device;
    hc_surface *surface = model->surface;

    // Momentum, while the tracers' halo arrives, and the wide halo of eta and the transport.
    if (surface->send_state) {
        surface->send_state(surface);
        hc_unless_overlapped_finish(model);
    }
    const hc_box done = hc_on_interior(model, hc_stage_momentum);
    hc_finish_exchanges(model);
    hc_on_edges(model, hc_stage_momentum, done);
    hc_stream_join(device, HC_STREAM_COMPUTE, HC_STREAM_HALO);

    // Vertical viscosity, while the forcing's wide halo arrives.
    surface->send_forcing(surface);
    hc_unless_overlapped_finish(model);
    const int rows_mixed = hc_stage_vertical_mixing(model);
    hc_finish_exchanges(model);
    hc_stream_join(device, HC_STREAM_COMPUTE, HC_STREAM_HALO);

    if (!surface->advance(surface, error))
        return false;
    hc_stage_correction(model, rows_mixed);
    return true;
}

static void send_tracers_if_due(hc_model *model) {
    if (model->tracers_are_due) {
        model->tracers_are_due = false;
        hc_halo_begin(model->halo[HC_TRACER_HALO]);
        hc_unless_overlapped_finish(model);
    }
}

bool hc_model_step(hc_model *model, hc_error *error) {
    hc_device *device = model->device;
    send_tracers_if_due(model);
    model->domain->step = model->clock.step + 1;
    if (!(hc_is_hydrostatic(&model->settings) ? hydrostatic_flow(model, error)
                                              : hc_nonhydrostatic_flow(model, error)))
        return false;

    // Tracers, while the new velocities and height arrive.
    hc_halo_begin(model->halo[HC_VELOCITY_HALO]);
    hc_unless_overlapped_finish(model);
    hc_stage_inner_columns(model);
    hc_stream_join(device, HC_STREAM_HALO, HC_STREAM_COMPUTE); // edges read inner column terms too
    const hc_box done = hc_on_interior(model, hc_stage_tracers);
    hc_finish_exchanges(model);
    hc_stage_outer_columns(model);
    hc_on_edges(model, hc_stage_tracers, done);
    hc_stream_join(device, HC_STREAM_COMPUTE, HC_STREAM_HALO);

    // The old tracers keep the halos that they had as the present ones.
    hc_field_swap(&model->field[HC_OLD_TRACERS], &model->field[HC_TRACERS]);
    hc_field_swap(&model->field[HC_TRACERS], &model->field[HC_NEXT_TRACERS]);
    model->tracers_are_due = true;
    if (!model->quiet_between_steps)
        send_tracers_if_due(model);

    model->clock.step++;
    model->clock.time += model->settings.dt;
    return true;
}

void hc_model_settle(hc_model *model) {
    send_tracers_if_due(model);
    hc_finish_exchanges(model);
    hc_stream_wait(model->device, HC_STREAM_HALO);
    hc_stream_wait(model->device, HC_STREAM_COMPUTE);
}
