// The rows of the table of fields, and the kernels' view of them.
#include "physics/stages.h"

#include <stdio.h>

static int per_tracer(const hc_model_settings *settings) {
    return HC_FIRST_PASSIVE + settings->physics.passive;
}

static int per_passive_tracer(const hc_model_settings *settings) {
    return settings->physics.passive;
}

static int two_if_richardson(const hc_model_settings *settings) {
    return settings->physics.vertical == HC_MIXING_RICHARDSON ? 2 : 0;
}

static int if_hydrostatic(const hc_model_settings *settings) {
    return hc_is_hydrostatic(settings);
}

static int if_nonhydrostatic(const hc_model_settings *settings) {
    return !hc_is_hydrostatic(settings);
}

enum {
    STATE = HC_PROGNOSTIC | HC_IN_INITIAL_FILE | HC_IN_OUTPUT,
    FORCING = HC_FORCING | HC_IN_INITIAL_FILE,
    SAVED = HC_STORED | HC_IN_CHECKPOINT,
    V1 = HC_IN_FORMAT_1,
};

// Passive tracers take the digest ids from 5 to 10004. Give a new field one from 20001 to 65535.
// clang-format off
const hc_field_row hc_field_table[HC_FIELD_COUNT] = {
    // The grid holds the sea floor. This row only describes it to scenes and files.
    [HC_DEPTH] = {"depth", .roles = HC_IN_INITIAL_FILE, .units = "m",
        .long_name = "sum of the wet levels", .standard_name = "sea_floor_depth_below_geoid"},

    // The state. Dry points hold 0.
    [HC_ETA] = {"eta", .roles = STATE | SAVED | V1, .halo = HC_VELOCITY_HALO,
        .limit = 1e4, .digest_id = 0, .units = "m",
        .long_name = "surface height", .standard_name = "sea_surface_height_above_geoid"},
    [HC_U] = {"u", HC_WEST_FACE, .has_levels = true, .roles = STATE | SAVED | V1,
        .halo = HC_VELOCITY_HALO, .limit = 300, .digest_id = 1, .units = "m s-1",
        .long_name = "eastward velocity", .standard_name = "sea_water_x_velocity"},
    [HC_V] = {"v", HC_SOUTH_FACE, .has_levels = true, .roles = STATE | SAVED | V1,
        .halo = HC_VELOCITY_HALO, .limit = 300, .digest_id = 2, .units = "m s-1",
        .long_name = "northward velocity", .standard_name = "sea_water_y_velocity"},
    [HC_TRACERS] = {"tracers", .has_levels = true, .roles = SAVED | V1, .halo = HC_TRACER_HALO,
        .members = per_tracer},
    [HC_TEMPERATURE] = {"temperature", .has_levels = true, .roles = STATE | HC_IN_BUDGET | V1,
        .view_of = HC_TRACERS, .first_member = 0, .initial = 10, .limit = 1e6, .digest_id = 3,
        .budget = "heat", .units = "degC",
        .long_name = "temperature", .standard_name = "sea_water_conservative_temperature"},
    [HC_SALINITY] = {"salinity", .has_levels = true, .roles = STATE | HC_IN_BUDGET | V1,
        .view_of = HC_TRACERS, .first_member = 1, .initial = 35, .limit = 1e6, .digest_id = 4,
        .budget = "salt", .units = "g kg-1",
        .long_name = "salinity", .standard_name = "sea_water_absolute_salinity"},
    [HC_PASSIVE] = {"passive", .has_levels = true, .roles = STATE | HC_IN_BUDGET | V1,
        .members = per_passive_tracer, .numbered = true,
        .view_of = HC_TRACERS, .first_member = HC_FIRST_PASSIVE, .initial = 1, .limit = 1e6,
        .digest_id = 5, .units = "1", .long_name = "passive tracer"},

    // In the hydrostatic model, hc_model_diagnose_w computes w for output, in work space that the
    // next step uses again.
    [HC_DIAGNOSED_W] = {"w", HC_TOP_FACE, .has_levels = true, .roles = HC_IN_OUTPUT | V1,
        .members = if_hydrostatic, .view_of = HC_NEXT_U, .units = "m s-1",
        .long_name = "upward velocity", .standard_name = "upward_sea_water_velocity"},

    // The nonhydrostatic model steps w. Its pressure is over rho0, in m2/s2, and is all that the
    // water's weight does not give: g eta and the nonhydrostatic part.
    [HC_W] = {"w", HC_TOP_FACE, .has_levels = true, .roles = STATE | SAVED,
        .halo = HC_VELOCITY_HALO, .members = if_nonhydrostatic, .limit = 300, .digest_id = 20000,
        .units = "m s-1",
        .long_name = "upward velocity", .standard_name = "upward_sea_water_velocity"},
    [HC_PRESSURE] = {"pressure", .has_levels = true, .roles = SAVED, .halo = HC_VELOCITY_HALO,
        .members = if_nonhydrostatic},
    [HC_SURFACE_PRESSURE] = {"surface_pressure", .roles = SAVED, .members = if_nonhydrostatic},

    // The barotropic transport is the depth integral of the velocity, in m2/s, at the time of eta.
    // Its mean over the last step is what moved eta, and what moves the tracers. Its forcing is the
    // depth integral of the 3-D tendency.
    [HC_TRANSPORT_U] = {"flow_u", HC_WEST_FACE, .roles = SAVED | V1, .halo = HC_VELOCITY_HALO},
    [HC_TRANSPORT_V] = {"flow_v", HC_SOUTH_FACE, .roles = SAVED | V1, .halo = HC_VELOCITY_HALO},
    [HC_MEAN_TRANSPORT_U] = {"mean_u", HC_WEST_FACE, .roles = HC_STORED, .halo = HC_VELOCITY_HALO},
    [HC_MEAN_TRANSPORT_V] = {"mean_v", HC_SOUTH_FACE, .roles = HC_STORED, .halo = HC_VELOCITY_HALO},
    [HC_BAROTROPIC_FORCING_U] = {"forcing_u", HC_WEST_FACE, .roles = HC_STORED},
    [HC_BAROTROPIC_FORCING_V] = {"forcing_v", HC_SOUTH_FACE, .roles = HC_STORED},

    // What the Adams-Bashforth scheme remembers.
    [HC_OLD_TENDENCY_U] = {"old_tendency_u", HC_WEST_FACE, .has_levels = true,
        .roles = SAVED | HC_STARTS_AT_ZERO | V1},
    [HC_OLD_TENDENCY_V] = {"old_tendency_v", HC_SOUTH_FACE, .has_levels = true,
        .roles = SAVED | HC_STARTS_AT_ZERO | V1},
    [HC_OLD_TENDENCY_W] = {"old_tendency_w", HC_TOP_FACE, .has_levels = true,
        .roles = SAVED | HC_STARTS_AT_ZERO, .members = if_nonhydrostatic},
    [HC_OLD_TRACERS] = {"old_tracers", .has_levels = true, .roles = SAVED | V1,
        .members = per_tracer},

    // Forcing: the wind stress, the heat that enters the sea, and the targets of restoring.
    [HC_TAUX] = {"taux", HC_WEST_FACE, .roles = FORCING | SAVED | V1, .limit = 1e6,
        .units = "N m-2"},
    [HC_TAUY] = {"tauy", HC_SOUTH_FACE, .roles = FORCING | SAVED | V1, .limit = 1e6,
        .units = "N m-2"},
    [HC_HEAT_FLUX] = {"heat_flux", .roles = FORCING | SAVED, .limit = 1e9, .units = "W m-2"},
    [HC_TARGETS] = {"targets", .roles = SAVED | V1, .count = HC_FIRST_PASSIVE},
    [HC_TARGET_TEMPERATURE] = {"target_temperature", .roles = FORCING, .units = "degC",
        .view_of = HC_TARGETS, .first_member = 0, .initial = 10, .limit = 1e6},
    [HC_TARGET_SALINITY] = {"target_salinity", .roles = FORCING, .units = "g kg-1",
        .view_of = HC_TARGETS, .first_member = 1, .initial = 35, .limit = 1e6},

    // What sources have put into each column, as tracer times m. The budgets allow for it.
    [HC_ADDED_BY_SOURCES] = {"added", .roles = HC_STORED | HC_STARTS_AT_ZERO, .members = per_tracer},

    // Work space. The vertical mixing is the viscosity and diffusivity of the Richardson closure.
    [HC_NEXT_U] = {"next_u", HC_WEST_FACE, .has_levels = true, .roles = HC_STORED},
    [HC_NEXT_V] = {"next_v", HC_SOUTH_FACE, .has_levels = true, .roles = HC_STORED},
    [HC_NEXT_W] = {"next_w", HC_TOP_FACE, .has_levels = true, .roles = HC_STORED,
        .members = if_nonhydrostatic},
    [HC_NEXT_TRACERS] = {"next_tracers", .has_levels = true, .roles = HC_STORED,
        .members = per_tracer},
    [HC_VERTICAL_MIXING] = {"mixing", HC_TOP_FACE, .has_levels = true, .roles = HC_STORED,
        .members = two_if_richardson},
    [HC_COLUMN_TERMS] = {"columns", .roles = HC_STORED, .count = HC_COLUMN_TERM_ARRAYS},
};
// clang-format on

int hc_field_members(hc_field_id id, const hc_model_settings *settings) {
    const hc_field_row *row = &hc_field_table[id];
    return row->members ? row->members(settings) : hc_imax(row->count, 1);
}

int hc_field_levels(hc_field_id id, const hc_model_settings *settings) {
    return hc_field_table[id].has_levels ? settings->shape.nz : 1;
}

bool hc_next_variable(hc_variable *variable, const hc_model_settings *settings, unsigned roles) {
    if (variable->row)
        variable->member++;
    for (; variable->id < HC_FIELD_COUNT; variable->id++, variable->member = 0) {
        variable->row = &hc_field_table[variable->id];
        if (variable->row->roles & roles &&
            variable->member < hc_field_members(variable->id, settings))
            return true;
    }
    return false;
}

hc_label hc_variable_name(hc_variable variable, char separator) {
    hc_label name;
    snprintf(name.text, sizeof name.text, variable.row->numbered ? "%s%c%d" : "%s",
             variable.row->name, separator, variable.member + 1);
    return name;
}

hc_field hc_model_field(const hc_model *model, hc_field_id id, int member) {
    const hc_field_row *row = &hc_field_table[id];
    const hc_field *storage = &model->field[row->roles & HC_STORED ? id : row->view_of];
    return hc_field_member(storage, row->first_member + member, row->name);
}

const hc_real *hc_model_wet_levels(const hc_model *model, hc_field_id id) {
    const hc_mesh *mesh = &model->grid.mesh;
    if (hc_field_table[id].location == HC_WEST_FACE)
        return mesh->u.levels;
    return hc_field_table[id].location == HC_SOUTH_FACE ? mesh->v.levels : mesh->cell.levels;
}

static hc_real *column_term(const hc_model *model, int member) {
    return model->field[HC_COLUMN_TERMS].at + member * model->grid.layout.plane;
}

static hc_component component_of(const hc_model *model, bool v) {
    const hc_field *f = model->field;
    return (hc_component){
        .now = f[v ? HC_V : HC_U].at,
        .next = f[v ? HC_NEXT_V : HC_NEXT_U].at,
        .old_tendency = f[v ? HC_OLD_TENDENCY_V : HC_OLD_TENDENCY_U].at,
        .barotropic_transport = f[v ? HC_TRANSPORT_V : HC_TRANSPORT_U].at,
        .mean_transport = f[v ? HC_MEAN_TRANSPORT_V : HC_MEAN_TRANSPORT_U].at,
        .barotropic_forcing = f[v ? HC_BAROTROPIC_FORCING_V : HC_BAROTROPIC_FORCING_U].at,
        .wind_stress = f[v ? HC_TAUY : HC_TAUX].at,
        .floor = v ? model->grid.mesh.v : model->grid.mesh.u,
        .zstar = column_term(model, 1 + v),
        .per_zstar = column_term(model, 4 + v),
        .velocity_correction = column_term(model, 6 + v),
        .barotropic_coriolis = column_term(model, 10 + v),
    };
}

hc_ocean hc_ocean_of(const hc_model *model) {
    const hc_model_settings *settings = &model->settings;
    const hc_field *f = model->field, *mixing = &f[HC_VERTICAL_MIXING];
    return (hc_ocean){
        .mesh = model->grid.mesh,
        .physics = settings->physics,
        .dt = HC_R(settings->dt),
        .ab2_weight = model->clock.step > 0 ? HC_R(0.5) + settings->physics.chi : 0,
        .sphere = settings->shape.geometry == HC_SPHERE,
        .split_surface = hc_has_substeps(settings),
        .u = component_of(model, false),
        .v = component_of(model, true),
        .eta = f[HC_ETA].at,
        .tracers = f[HC_TRACERS].at,
        .old_tracers = f[HC_OLD_TRACERS].at,
        .next_tracers = f[HC_NEXT_TRACERS].at,
        .restoring_targets = f[HC_TARGETS].at,
        .added_by_sources = f[HC_ADDED_BY_SOURCES].at,
        .vertical_viscosity = mixing->at,
        .vertical_diffusivity = mixing->at ? hc_field_member(mixing, 1, NULL).at : NULL,
        .zstar = column_term(model, 0),
        .per_zstar = column_term(model, 3),
        .column_divergence = column_term(model, 8),
        .mean_column_divergence = column_term(model, 9),
        .heat_flux = f[HC_HEAT_FLUX].at,
        .per_heat_capacity = HC_R(1 / (settings->physics.rho0 * HC_SPECIFIC_HEAT)),
        .w = {f[hc_is_hydrostatic(settings) ? HC_NEXT_U : HC_W].at, f[HC_NEXT_W].at,
              f[HC_OLD_TENDENCY_W].at},
        .pressure = f[HC_PRESSURE].at,
        .surface_pressure = f[HC_SURFACE_PRESSURE].at,
    };
}
