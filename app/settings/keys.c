// The table of keys. A new key is one row: its member of hc_settings gives its type, and
// hc_settings_defaults its default.
#include "app/settings/settings.h"

hc_settings hc_settings_defaults(void) {
    hc_settings settings = {
        .job = {hc_model_defaults(), hc_device_defaults(), .comm = {.overlap = true},
                .partition = {.balance = true}},
        .verify = {.inject_rank = -1, .every = HC_WATCH_EVERY, .slowdown = 2},
        .bench = {.size = HC_SMALL, .duration = -1},
        .diagnose = {.sysfs = "/sys", .budget = 30},
        .timeout = 300,
        .trace = {.spans = 200000},
        .ranks_per_node = 1,
        .estimate = {.latency = -1},
    };
    settings.job.model.shape.dx = settings.job.model.shape.dy = 0;
    return settings;
}

#define MEMBER(member) (((hc_settings *)0)->member)

// clang-format off
#define AT(member) offsetof(hc_settings, member), sizeof MEMBER(member), _Generic(MEMBER(member),  \
    int: HC_KEY_INT, int64_t: HC_KEY_INT64, float: HC_KEY_FLOAT, double: HC_KEY_DOUBLE,            \
    bool: HC_KEY_SWITCH, unsigned: HC_KEY_CHOICE, char *: HC_KEY_TEXT, hc_list: HC_KEY_LIST,       \
    hc_real_list: HC_KEY_REAL_LIST)
#define SHAPE(member) AT(job.model.shape.member)
#define PHYSICS(member) AT(job.model.physics.member)
#define SURFACE(member) AT(job.model.surface.member)
#define ONE_OF(...) .choices = (const char *const[]){__VA_ARGS__, NULL}
#define SAME .same_answer = true

#define ARENA(name, space)                                                                         \
    {"arena." name "_initial", AT(job.device.arena[space].initial),                                    \
     "First hunk of the " name " arena; 0 for none", "B", 0, 1e15, .unset = "auto", SAME},         \
    {"arena." name "_hunk", AT(job.device.arena[space].hunk),                                          \
     "Least size of later hunks of the " name " arena", "B", 0, 1e15, SAME},                                         \
    {"arena." name "_release", AT(job.device.arena[space].release),                                    \
     "The " name " arena returns free hunks while it holds more than this", "B", 0, 1e15,          \
     .unset = "auto", SAME},                                                                       \
    {"arena." name "_defragment", AT(job.device.arena[space].defragment),                              \
     "The " name " arena trades free hunks for one large one before it grows", SAME}

const hc_key hc_keys[] = {
    {"grid.nx", SHAPE(nx), "Cells from west to east", "", 1, 1e7, .required = true},
    {"grid.ny", SHAPE(ny), "Cells from south to north", "", 1, 1e7, .required = true},
    {"grid.nz", SHAPE(nz), "Levels", "", 1, 1e4, .required = true},
    {"grid.dx", SHAPE(dx), "Cell size from west to east", "m", 1e-6, 1e9, .unset = "grid.dy"},
    {"grid.dy", SHAPE(dy), "Cell size from south to north", "m", 1e-6, 1e9, .unset = "grid.dx"},
    {"grid.depth", SHAPE(depth), "Depth of a full column", "m", 1e-6, 1e6, .required = true},
    {"grid.stretch", SHAPE(stretch),
     "Thickness of the lowest level over that of the highest", "", 0.01, 1e4},
    {"grid.levels", SHAPE(levels),
     "Thicknesses from the top, such as 50,70,100; they set grid.nz and grid.depth", "m", 1e-6, 1e6,
     .unset = "none"},
    {"grid.periodic", SHAPE(periodic),
     "The axes that wrap round; the others end in walls", ONE_OF("none", "x", "y", "xy")},
    {"grid.active_cells", SHAPE(active_cells), "Skip land", SAME},
    {"grid.geometry", SHAPE(geometry),
     "A plane, or latitudes and longitudes", ONE_OF("cartesian", "sphere")},
    {"grid.south", SHAPE(south), "Latitude of a sphere's southern wall", "deg", -89, 89},
    {"grid.north", SHAPE(north), "Latitude of a sphere's northern wall", "deg", -89, 89},
    {"grid.west", SHAPE(west), "Longitude of a sphere's western edge", "deg", -360, 360},
    {"grid.longitudes", SHAPE(longitudes), "Width of a sphere from west to east", "deg", 1e-3, 360},
    {"grid.radius", SHAPE(radius), "Radius of a sphere", "m", 1, 1e9},
    {"grid.resolution", AT(resolution),
     "Cell size on a sphere; it sets grid.nx, grid.ny, time.dt and closure.viscosity unless they "
     "are given", "deg", 1e-4, 90, .unset = "none"},

    {"partition.px", AT(job.partition.px), "Ranks from west to east", "", 0, 1e7, .unset = "auto", SAME},
    {"partition.py", AT(job.partition.py), "Ranks from south to north", "", 0, 1e7,
     .unset = "auto", SAME},
    {"partition.x", AT(job.partition.x), "Widths from west to east, such as 5,17,9", "", 1, 1e7,
     .unset = "auto", SAME},
    {"partition.y", AT(job.partition.y), "Widths from south to north", "", 1, 1e7,
     .unset = "auto", SAME},
    {"partition.balance", AT(job.partition.balance),
     "Choose the widths that are not given so as to share out the work", SAME},

    {"time.dt", AT(job.model.dt), "Time step", "s", 1e-9, 1e9, .required = true},
    {"time.steps", AT(steps), "The step number at which to stop", "", 0, 1e12, .required = true},
    {"time.duration", AT(duration),
     "Model time at which to stop, in place of time.steps; it is rounded up to whole steps", "s", 1e-9, 1e15,
     .unset = "none"},
    {"time.chi", PHYSICS(chi), "Adams-Bashforth off-centring", "", 0, 1},

    {"physics.model", AT(job.model.equations),
     "The equations; the nonhydrostatic ones take the keys of the implicit free surface",
     ONE_OF("hydrostatic", "nonhydrostatic")},
    {"physics.gravity", PHYSICS(gravity), "Acceleration of gravity", "m/s2", 1e-9, 1e4},
    {"physics.rho0", PHYSICS(rho0), "Reference density", "kg/m3", 1e-3, 1e5},
    {"physics.f0", SHAPE(f0), "Coriolis parameter at the southern edge of a plane", "1/s", -100, 100},
    {"physics.beta", SHAPE(beta), "Northward gradient of the Coriolis parameter: f = f0 + beta y", "1/m/s", -100, 100},
    {"physics.rotation", SHAPE(rotation), "Rotation rate of a sphere", "1/s", -100, 100},
    {"physics.density", PHYSICS(density), "Equation of state", ONE_OF("linear", "teos10")},
    {"physics.thermal_expansion", PHYSICS(thermal_expansion),
     "Thermal expansion of the linear density, about 10 degrees C", "1/K", -1, 1},
    {"physics.haline_contraction", PHYSICS(haline_contraction),
     "Haline contraction of the linear density, about 35 g/kg", "kg/g", -1, 1},

    {"advection.tracers", PHYSICS(tracer_scheme),
     "Advection scheme for tracers", ONE_OF("", "centered2", "upwind3", "weno5")},
    {"advection.momentum", PHYSICS(momentum_scheme),
     "Advection scheme for momentum", ONE_OF("none", "centered2", "upwind3", "weno5")},

    {"closure.lateral", PHYSICS(lateral),
     "Lateral mixing", ONE_OF("none", "laplacian", "biharmonic", "leith")},
    {"closure.viscosity", PHYSICS(viscosity),
     "Lateral viscosity, in m4/s if biharmonic; Leith's adds to it", "m2/s", 0, 1e30},
    {"closure.diffusivity", PHYSICS(diffusivity),
     "Lateral diffusivity, in m4/s if biharmonic", "m2/s", 0, 1e30},
    {"closure.leith", PHYSICS(leith), "Constant of the Leith closure", "", 0, 100},
    {"closure.walls", PHYSICS(walls), "Stress on walls and coasts", ONE_OF("free_slip", "no_slip")},
    {"closure.vertical", PHYSICS(vertical), "Vertical mixing", ONE_OF("constant", "richardson")},
    {"closure.vertical_viscosity", PHYSICS(vertical_viscosity),
     "Vertical viscosity everywhere", "m2/s", 0, 1e9},
    {"closure.vertical_diffusivity", PHYSICS(vertical_diffusivity),
     "Vertical diffusivity everywhere", "m2/s", 0, 1e9},
    {"closure.shear_mixing", PHYSICS(shear_mixing),
     "What the Richardson closure adds where Ri is 0", "m2/s", 0, 1e9},
    {"closure.convective_mixing", PHYSICS(convective_mixing),
     "Diffusivity that the Richardson closure adds in unstable columns", "m2/s", 0, 1e9},

    {"forcing.wind", AT(job.model.scene.wind),
     "Greatest wind stress of the built-in scene", "N/m2", -1e3, 1e3},
    {"forcing.heat_flux", AT(job.model.scene.heat_flux),
     "Heat that enters the sea in the built-in scene; negative cools it", "W/m2", -1e9, 1e9},
    {"forcing.linear_drag", PHYSICS(linear_drag), "Linear bottom drag", "m/s", 0, 1e3},
    {"forcing.quadratic_drag", PHYSICS(quadratic_drag), "Quadratic bottom drag coefficient", "", 0, 1e3},
    {"forcing.restoring", PHYSICS(restoring),
     "Draws surface temperature and salinity to the scene's targets", "m/s", 0, 1e3},

    {"tracers.passive", PHYSICS(passive), "Tracers beside temperature and salinity", "", 0, 1e4},

    {"free_surface.solver", SURFACE(method),
     "Substeps, or conjugate gradients with multigrid", ONE_OF("split", "implicit")},
    {"free_surface.exchange_every", SURFACE(exchange_every),
     "Substeps between exchanges; cut to fit the subdomains", "", 0, 1e6, .unset = "auto", SAME},
    {"free_surface.filter", SURFACE(filter), "Damping of the substeps' averaging", "", 0, 0.3},
    {"free_surface.tolerance", SURFACE(tolerance),
     "Relative residual that ends an implicit solve", "", 1e-30, 1},
    {"free_surface.max_iterations", SURFACE(max_iterations),
     "An implicit solve that needs more iterations is an error", "", 1, 1e6},
    {"free_surface.fixed_iterations", SURFACE(fixed_iterations),
     "An implicit solve takes exactly this many iterations, whatever the residual", "", 0, 1e6, .unset = "none"},
    {"free_surface.levels", SURFACE(levels), "Multigrid levels", "", 0, 32, .unset = "auto"},
    {"free_surface.theta", SURFACE(theta),
     "Off-centring of the nonhydrostatic surface; 1 is backward Euler", "", 0.5, 1},

    {"init.scene", AT(job.model.scene.kind), "Built-in sea floor, forcing and initial state",
     ONE_OF("rest", "channel", "gyre", "lock_exchange", "seamount", "global", "convection",
            "patch", "coast")},
    {"init.land", AT(job.model.scene.land),
     "Land added to the scene: the northern half of the rows, a round continent of the same area, "
     "or three islands", ONE_OF("none", "half", "continent", "islands")},
    {"init.noise", AT(job.model.scene.noise), "Amplitude of noise in the scene's temperature", "K", 0, 100},
    {"init.seed", AT(job.model.scene.seed), "Seed of the scene's noise", "", 0, 1e15},
    {"init.file", AT(init.file), "HDF5 initial state, which takes the place of the scene"},
    {"init.restart", AT(init.restart),
     "Checkpoint to continue from; its state overrides that of init.file", SAME},

    {"output.file", AT(output.file), "HDF5 output", SAME},
    {"output.every", AT(output.every),
     "Steps between records; the first and the last are always written", "", 0, 1e12,
     .unset = "none", SAME},
    {"output.cf", AT(cf_output),
     "Follow the CF conventions: land is _FillValue, and time has a reference date", SAME},
    {"checkpoint.file", AT(checkpoint.file), "The checkpoint to write", SAME},
    {"checkpoint.every", AT(checkpoint.every),
     "Steps between checkpoints; the last step always has one", "", 0, 1e12, .unset = "none", SAME},
    {"report.file", AT(report.file), "JSON report", SAME},
    {"report.every", AT(report.every), "Steps between rows of progress", "", 0, 1e12,
     .unset = "auto", SAME},
    {"report.roofline", AT(report.roofline),
     "Measure the machine's ceilings, and give each kernel's share of them", SAME},
    {"trace.file", AT(trace.file), "A timeline for Perfetto", SAME},
    {"trace.spans", AT(trace.spans), "The most spans that trace.file holds", "", 1, 1e7, SAME},

    {"comm.overlap", AT(job.comm.overlap), "Work while halos are in flight", SAME},
    {"comm.method", AT(job.comm.method), "How MPI is asked to move halos",
     ONE_OF("isend", "persistent", "neighbor", "rma", "shared"), SAME},
    {"comm.gpu_aware", AT(job.comm.gpu_aware),
     "Hand device pointers to MPI; auto asks the library", ONE_OF("auto", "on", "off"), SAME},
    {"comm.buffers", AT(job.comm.buffers), "Keep message buffers, or take them anew for each exchange",
     ONE_OF("persistent", "per_exchange"), SAME},
    {"comm.reduction", AT(job.comm.reduction),
     "The solver's sums: blocking is faster, polled can name a stuck rank; auto blocks unless ranks share cores",
     ONE_OF("auto", "blocking", "polled"), SAME},
    {"comm.timeout", AT(timeout), "How long any wait may take", "s", 1e-3, 1e9, SAME},
    {"comm.simulated_bandwidth", AT(job.comm.simulated_bandwidth),
     "Rate of a simulated link", "B/s", 0, 1e15, .unset = "none", SAME},
    {"comm.simulated_latency", AT(job.comm.simulated_latency),
     "Latency of a simulated link", "s", 0, 1e3, .unset = "none", SAME},

    {"device.backend", AT(job.device.backend), "Where kernels run; auto takes a GPU if there is one",
     ONE_OF("auto", "cpu", "gpu", "emulated"), SAME},
    {"device.schedule", AT(job.device.schedule),
     "The emulated device runs work when something waits for it, or at once",
     ONE_OF("lazy", "eager"), SAME},
    {"device.tile_x", AT(job.device.tile_x), "Width of a CPU tile", "", 0, HC_CPU_TILE_X,
     .unset = "auto", SAME},
    {"device.tile_y", AT(job.device.tile_y), "Rows of a CPU tile", "", 0, HC_CPU_TILE_Y,
     .unset = "auto", SAME},
    {"device.poison", AT(job.device.poison), "Memory starts as NaN, to expose unset values", SAME},
    {"device.time_kernels", AT(job.device.time_kernels),
     "Wait for each kernel, so that its timer holds its run time", SAME},

    ARENA("host", HC_SPACE_HOST),
    ARENA("device", HC_SPACE_DEVICE),
    ARENA("pinned", HC_SPACE_PINNED),
    ARENA("comm", HC_SPACE_COMM),

    {"verify.every", AT(verify.every),
     "Steps between checks for a blow-up", "", 1, HC_WATCH_EVERY_MAX, SAME},
    {"verify.inject", AT(verify.inject), "A deliberate fault", .choices = hc_fault_names, SAME},
    {"verify.inject_rank", AT(verify.inject_rank), "The rank that has the fault", "", 0, 1e9,
     .unset = "last", SAME},
    {"verify.seed", AT(verify.seed), "Chooses the fault's cell and step, or its bit", "", 0, 1e15, SAME},
    {"verify.slowdown", AT(verify.slowdown), "The factor of slow_rank", "", 1, 1000, SAME},

    {"bench.size", AT(bench.size),
     "Size of the patch", ONE_OF("tiny", "small", "medium", "large"), SAME},
    {"bench.copies", AT(bench.copies),
     "Copies of the patch, such as 3x2; with none given, one a rank", SAME},
    {"bench.fill", AT(bench.fill),
     "Choose the copies so as to fill this share of each rank's memory, or of plan.memory", "", 0, 1,
     .unset = "none", SAME},
    {"bench.rounds", AT(bench.rounds), "Repeat the problem this often", "", 1, 1e12,
     .unset = "auto", SAME},
    {"bench.duration", AT(bench.duration),
     "Repeat the problem for this long; auto is 10 s unless bench.rounds is given", "s", 0, 1e9,
     .unset = "auto", SAME},
    {"bench.seed", AT(bench.seed),
     "Seed of the patch's noise; only 0 has a built-in reference", "", 0, 1e15, SAME},
    {"bench.expect", AT(bench.expect),
     "The expected digest, as printed by a run of one patch; new turns off the built-in "
     "reference, and blind holds copies and rounds only to each other", SAME},
    {"bench.fresh_noise", AT(bench.fresh_noise),
     "Each round after the first starts with new noise, and its copies are held to each other", SAME},
    {"bench.min_score", AT(bench.min_score),
     "The lowest score that passes, in cell-steps a second", "", 0, 1e30, .unset = "none", SAME},

    {"diagnose.only", AT(diagnose.only),
     "Probes to run, of placement, ranks, memory, noise, links, network, overlap, registration, "
     "collectives, gpu_aware and methods; with none given, all but methods", SAME},
    {"diagnose.budget", AT(diagnose.budget), "Time for all probes together", "s", 0.01, 1e6, SAME},
    {"diagnose.fill", AT(diagnose.fill),
     "The share of memory to test, however long that takes; auto tests what fits the budget", "",
     0, 1, .unset = "auto", SAME},
    {"diagnose.pairs", AT(diagnose.pairs),
     "The pairs of ranks to measure: a sample in at most 16 rounds, or all", ONE_OF("sample", "all"), SAME},
    {"diagnose.baseline", AT(diagnose.baseline),
     "An earlier report of diagnose; a host that has become slower is a suspect", SAME},
    {"diagnose.drain_file", AT(diagnose.drain_file), "A file for the hosts to drain, one a line", SAME},
    {"diagnose.slowdown", AT(diagnose.slowdown),
     "A rank that always takes this many times as long as is typical is a suspect; auto follows the noise",
     "", 1, 1e6, .unset = "auto", SAME},
    {"diagnose.link_slowdown", AT(diagnose.link_slowdown),
     "A link between nodes that is this many times slower than is typical is a suspect; auto follows "
     "the noise", "", 1, 1e6, .unset = "auto", SAME},
    {"diagnose.min_speed", AT(diagnose.min_speed),
     "A rank with fewer cell-steps a second is a suspect", "", 0, 1e30, .unset = "none", SAME},
    {"diagnose.min_memory_bandwidth", AT(diagnose.min_memory_bandwidth),
     "A rank with less memory bandwidth is a suspect", "B/s", 0, 1e30, .unset = "none", SAME},
    {"diagnose.min_bandwidth", AT(diagnose.min_bandwidth),
     "A link with less bandwidth is a suspect", "B/s", 0, 1e30, .unset = "none", SAME},
    {"diagnose.max_latency", AT(diagnose.max_latency),
     "A link with more latency is a suspect", "s", 0, 1e6, .unset = "none", SAME},
    {"diagnose.sysfs", AT(diagnose.sysfs),
     "Where sysfs is mounted, for the cores, adapters, PCIe links, sensors and energy of any command; none "
     "leaves it and NVML unread", SAME},

    {"machine.name", AT(machine.name), "The name of the machine, for the report", SAME},
    {"machine.label", AT(machine.label), "How much the code was changed for this machine, for the report",
     ONE_OF("none", "base", "ported", "optimised", "optimized"), SAME},

    {"plan.memory", AT(job.memory_limit),
     "Memory of one rank, or of its GPU; a job that needs more is refused", "B", 0, 1e15,
     .unset = "none", SAME},
    {"plan.ranks_per_node", AT(ranks_per_node), "Ranks on each node", "", 1, 1e6, SAME},
    {"plan.from", AT(estimate.from),
     "Reports of run, bench or suite, separated by commas, from which to estimate the time of a step", SAME},
    {"plan.bandwidth", AT(estimate.bandwidth), "Rate of a planned node's link, each way", "B/s", 1, 1e18,
     .unset = "none", SAME},
    {"plan.latency", AT(estimate.latency), "One-way latency of a planned node's link", "s", 0, 1e3,
     .unset = "none", SAME},
};
// clang-format on

const int hc_key_count = sizeof hc_keys / sizeof *hc_keys;
_Static_assert(sizeof hc_keys / sizeof *hc_keys <= HC_MAX_KEYS, "raise HC_MAX_KEYS");
