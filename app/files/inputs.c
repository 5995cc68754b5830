// init.file and init.restart, in the form that a job reads them in.
#include "app/files/initial/initial.h"

#include "app/report/report.h"

#include <stdlib.h>
#include <string.h>

// Prints the file's new warnings at once, since one may explain a refusal that follows. `verify`
// opens the file many times, so what has been said is remembered for the whole process.
static void print_warnings(const hc_initial *initial) {
    static json_t *said;
    said = said ? said : json_object();
    const char *text;
    json_t *nothing;
    json_object_foreach (initial ? hc_initial_warnings(initial) : NULL, text, nothing)
        if (!json_object_get(said, text)) {
            json_object_set_nocheck(said, text, nothing);
            hc_complain("warning", "%s", text);
        }
}

static bool open_inputs(hc_state_files *files, MPI_Comm comm, const hc_model_settings *settings,
                        hc_error *error) {
    hc_inputs *inputs = (hc_inputs *)files;
    inputs->comm = comm;
    inputs->settings = settings;
    hc_hdf_enter();
    const bool ok = (!*inputs->initial_path || hc_initial_open(inputs, error)) &&
                    (!*inputs->restart_path || hc_checkpoint_open(inputs, error));
    hc_hdf_leave();
    print_warnings(inputs->initial);
    return ok;
}

static double *read_depth(hc_state_files *files, hc_box box, hc_error *error) {
    const hc_inputs *inputs = (hc_inputs *)files;
    hc_slab floor = hc_slab_begin(inputs->comm, box, 1);
    const bool ok = inputs->checkpoint ? hc_checkpoint_depth(inputs, &floor, error)
                                       : hc_initial_depth(inputs->initial, &floor, error);
    print_warnings(inputs->initial);
    if (hc_agree(inputs->comm, ok, error))
        return floor.values;
    free(floor.values);
    return NULL;
}

static bool load_initial(hc_initial *initial, hc_model *model, unsigned roles, hc_error *error) {
    const bool ok = hc_initial_load(initial, model, roles, error);
    print_warnings(initial);
    return ok;
}

// A checkpoint's state overrides that of an initial file, but its forcing does not.
static bool start(hc_state_files *files, hc_model *model, hc_error *error) {
    const hc_inputs *inputs = (hc_inputs *)files;
    if (!inputs->checkpoint) {
        hc_scene_fill(&(hc_scene){0}, model);
        if (!load_initial(inputs->initial, model, HC_FORCING | HC_PROGNOSTIC, error))
            return false;
        model->w_is_given = hc_initial_has(inputs->initial, HC_W);
        hc_model_start(model);
        return true;
    }
    if (!hc_checkpoint_load(inputs, model, error) ||
        (inputs->initial && !load_initial(inputs->initial, model, HC_FORCING, error)))
        return false;
    hc_model_resume(model);
    return true;
}

static bool save(hc_state_files *files, hc_model *model, hc_error *error) {
    return hc_checkpoint_write(((hc_inputs *)files)->restart_path, model, &(hc_identity){"", ""},
                               error);
}

static void close_inputs(hc_state_files *files) {
    hc_inputs *inputs = (hc_inputs *)files;
    hc_initial_close(inputs->initial);
    hc_checkpoint_close(inputs->checkpoint);
    inputs->initial = NULL;
    inputs->checkpoint = NULL;
}

hc_inputs hc_inputs_named(const char *initial_path, const char *restart_path) {
    return (hc_inputs){
        {open_inputs, read_depth, start, save, close_inputs}, initial_path, restart_path};
}

// The file takes the place of the whole scene, even where it lacks a field.
static void warn_of_idle_keys(const hc_settings *settings) {
    static const struct {
        const char *key, *instead;
    } idle[] = {{"init.scene", "the fields"},
                {"init.land", "the land, as depth,"},
                {"init.noise", "the noise"},
                {"init.seed", "the noise"},
                {"forcing.wind", "the wind, as taux and tauy,"},
                {"forcing.heat_flux", "the flux, as heat_flux,"}};
    const hc_settings defaults = hc_settings_defaults();
    for (size_t n = 0; n < sizeof idle / sizeof *idle; n++) {
        const hc_key *key = hc_key_find(idle[n].key);
        const hc_value value = hc_key_get(key, settings), unset = hc_key_get(key, &defaults);
        if (strcmp(value.text, unset.text) != 0)
            hc_complain("warning",
                        "%s = %s has no effect, because init.file replaces the scene. Put %s in "
                        "the file, and set %s=%s.",
                        key->name, value.text, idle[n].instead, key->name, unset.text);
    }
}

hc_job hc_job_of(const hc_settings *settings, hc_inputs *inputs) {
    if (*settings->init.file)
        warn_of_idle_keys(settings);
    *inputs = hc_inputs_named(settings->init.file, settings->init.restart);
    return (hc_job){
        .settings = &settings->job,
        .scene = *settings->init.file ? (hc_scene){0} : hc_built_in_scene(&settings->job.model),
        .files = *settings->init.file || *settings->init.restart ? &inputs->files : NULL};
}

void hc_inputs_report(const hc_inputs *inputs, hc_results *results) {
    if (!inputs->initial)
        return;
    hc_initial_add_ranges(inputs->initial, results->tree);
    if (inputs->checkpoint)
        return;
    char names[400];
    hc_initial_list(inputs->initial, names, sizeof names);
    hc_json_add(results->tree, "{ss}", "initial_fields", names);
}
