// The flow's half of a nonhydrostatic step: predict under the old pressure, solve for its change,
// and correct. As in physics/step.c, each exchange overlaps with work that does not need it. The
// solver makes further exchanges, and hides them in the same way.
#include "physics/nonhydrostatic/nonhydrostatic.h"

bool hc_nonhydrostatic_flow(hc_model *model, hc_error *error) {
    hc_device *device = model->device;
    hc_halo *const *plan = model->surface->plans;

    // Predict u and v, while the tracers' halo arrives.
    hc_box done = hc_on_interior(model, hc_stage_predict_uv);
    hc_finish_exchanges(model);
    hc_on_edges(model, hc_stage_predict_uv, done);
    hc_stream_join(device, HC_STREAM_COMPUTE, HC_STREAM_HALO);
    hc_stage_all_vertical_mixing(model);

    // Predict w, while the predicted u and v arrive.
    hc_halo_begin(plan[HC_PREDICTION_PLAN]);
    hc_unless_overlapped_finish(model);
    hc_stage_predict_w(model);
    hc_finish_exchanges(model);
    hc_stream_join(device, HC_STREAM_COMPUTE, HC_STREAM_HALO);

    if (!hc_stage_solve_pressure(model, error))
        return false;

    // Correct u and v, while the change of pressure arrives.
    hc_halo_begin(plan[HC_PRESSURE_CHANGE_PLAN]);
    hc_unless_overlapped_finish(model);
    done = hc_on_interior(model, hc_stage_correct_uv);
    hc_finish_exchanges(model);
    hc_on_edges(model, hc_stage_correct_uv, done);
    hc_stream_join(device, HC_STREAM_COMPUTE, HC_STREAM_HALO);
    hc_stage_mean_transport(model);

    // Correct w and the pressure, while the mean transport arrives.
    hc_halo_begin(plan[HC_MEAN_TRANSPORT_PLAN]);
    hc_unless_overlapped_finish(model);
    hc_stage_correct_w(model);
    hc_finish_exchanges(model);
    hc_stream_join(device, HC_STREAM_COMPUTE, HC_STREAM_HALO);

    // The surface moves by that transport and not by w, so the solver's residual costs no volume.
    hc_stage_move_surface(model);
    return true;
}
