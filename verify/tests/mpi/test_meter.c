// The meter, on sample trees whose sensors follow known powers on a simulated clock.
// ranks: 1 3
#include "comm/collective.h"
#include "comm/runtime.h"
#include "verify/sensors/sensors.h"
#include "verify/tests/support/world.h"

#include <dlfcn.h>
#include <libgen.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#define RAPL "sys/class/powercap/intel-rapl"
#define HWMON "sys/bus/pci/devices/0000:c1:00.0/hwmon/hwmon7/"

static const char gpu[] = "0000:C1:00.0", other_gpu[] = "0000:C6:00.0";
static const double RANGE = 65532.610987; // J
static const int *nvml_users;

static int rank(void) {
    return hc_world_get()->rank;
}

// Each rank has a tree of its own, with the same sensors, in a new folder for each test.
static int enter_new_folder(void **state) {
    (void)state;
    char name[] = "tree-XXXXXX";
    return !mkdtemp(name) || chdir(name);
}

static int leave_folder(void **state) {
    (void)state;
    return chdir("..") || *nvml_users != 0;
}

static void HC_PRINTF(3, 4) put(const char *folder, const char *name, const char *format, ...) {
    char path[256], text[64];
    HC_FORMAT(text, format);
    snprintf(path, sizeof path, "%s%s", folder, name);
    unlink(path); // some file systems flush a file that is truncated, which is slow
    FILE *file = fopen(path, "w");
    for (char *slash = strchr(path, '/'); !file && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
        file = fopen(path, "w");
    }
    assert_non_null(file);
    fprintf(file, "%s\n", text);
    fclose(file);
}

// These set a tree to what it shows at time t.
typedef void scenario(double t);

static void put_zone(const char *zone, const char *name, double watts, double t) {
    if (t == 0) {
        put(zone, "/name", "%s", name);
        put(zone, "/max_energy_range_uj", "%.0f", 1e6 * RANGE);
    }
    put(zone, "/energy_uj", "%.0f", 1e6 * fmod(65000 + watts * t, RANGE));
}

static void one_package(double t) {
    put_zone(RAPL ":0", "package-0", 900, t);
}

static void two_sockets(double t) {
    one_package(t);
    put_zone(RAPL ":0:0", "core", 700, t);
    put_zone(RAPL ":0:1", "dram", 40, t);
    put_zone(RAPL ":1", "package-1-die-0", 250, t);
    put_zone(RAPL ":1:0", "dram", 30, t);
    put_zone(RAPL ":2", "psys", 1500, t);
    put_zone(RAPL "-mmio:0", "package-0", 900, t);
}

static void nvidia_node(double t) {
    one_package(t);
    put("nvml/", gpu, "%.0f", 1e12 + 500e3 * t);
    put("nvml/", other_gpu, "%.0f", 300e3 * t);
}

static void cray_node(double t) {
    nvidia_node(t);
    put("sys/cray/pm_counters/", "energy", "%.0f J 1571230862955436 us", 27725 + 2100 * t);
}

// Plays a scenario with steps of this many seconds.
static hc_power measure(scenario *set, const char *bus_id, int steps, double step) {
    set(0);
    hc_meter *meter = hc_meter_open(MPI_COMM_WORLD, "sys", bus_id);
    hc_meter_start(meter, 1000);
    for (int n = 1; n <= steps; n++) {
        set(n * step);
        hc_meter_poll(meter, 1000 + n * step);
    }
    return hc_meter_close(meter, 1000 + steps * step);
}

static void assert_power(hc_power power, double watts, const char *source) {
    assert_string_equal(power.source, source);
    if (!(fabs(power.watts - watts) <= 1e-6 * watts))
        fail_msg("%.9g W, and not %.9g", power.watts, watts);
}

static void assert_unknown(hc_power power) {
    assert_string_equal(power.source, "");
}

// The first package wraps five times.
static void rapl_counts_each_package_and_its_memory_once(void **state) {
    (void)state;
    assert_power(measure(two_sockets, "", 43, 7), 900 + 40 + 250 + 30, "RAPL");
}

static void crays_counter_stands_alone(void **state) {
    (void)state;
    assert_power(measure(cray_node, rank() ? other_gpu : gpu, 3, 7), 2100, "Cray pm_counters");
}

static void a_shared_gpu_counts_once_and_an_idle_one_not_at_all(void **state) {
    (void)state;
    const char *source = "RAPL without DRAM and NVML";
    assert_power(measure(nvidia_node, gpu, 3, 7), 900 + 500, source);
    assert_power(measure(nvidia_node, rank() == 1 ? other_gpu : gpu, 3, 7),
                 900 + 500 + (hc_world_get()->ranks > 1 ? 300 : 0), source);
}

static void amd_input(double t) {
    put(HWMON, "power1_average", "%s", ""); // listed, but this GPU cannot fill it
    put(HWMON, "power1_input", "%.0f", t <= 2 ? 100e6 : 600e6);
}

static void amd_average(double t) {
    amd_input(t);
    put(HWMON, "power1_average", "450000000");
}

static void amd_energy(double t) {
    amd_average(t);
    put(HWMON, "energy1_input", "%.0f", 5e12 + 410e6 * t);
}

static void hwmon_gives_energy_or_else_power(void **state) {
    (void)state;
    assert_power(measure(amd_input, gpu, 10, 0.5), (2 * 100 + 3 * 600) / 5.0, "AMD hwmon");
    assert_power(measure(amd_average, gpu, 10, 0.5), 450, "AMD hwmon");
    assert_power(measure(amd_energy, gpu, 10, 0.5), 410, "AMD hwmon");
}

static void misses_a_reading(double t) {
    one_package(t);
    if (t == 20)
        put(RAPL ":0", "/energy_uj", "%s", "");
}

static void one_missed_reading_does_no_harm(void **state) {
    (void)state;
    assert_power(measure(misses_a_reading, "", 4, 10), 900, "RAPL without DRAM");
}

static void a_gap_that_could_hide_a_wrap_is_left_out(void **state) {
    (void)state;
    assert_unknown(measure(one_package, "", 2, 200));
    one_package(0);
    hc_meter *meter = hc_meter_open(MPI_COMM_WORLD, "sys", "");
    hc_meter_start(meter, 0);
    one_package(200);
    hc_meter_poll(meter, 200);
    one_package(205);
    assert_power(hc_meter_close(meter, 205), 900, "RAPL without DRAM");
}

static void no_sensors(double t) {
    (void)t;
}

static void only_for_root(double t) {
    one_package(t);
    unlink(RAPL ":0/energy_uj");
}

static void stops_being_readable(double t) {
    (t < 15 ? one_package : only_for_root)(t);
}

static void gpu_never_moves(double t) {
    nvidia_node(t);
    put("nvml/", gpu, "12345");
}

static void gpu_is_reset(double t) {
    nvidia_node(t);
    put("nvml/", gpu, "%.0f", t < 15 ? 1000 + 500e3 * t : 500e3 * (t - 15));
}

static void one_of_two_packages(double t) {
    only_for_root(t);
    put_zone(RAPL ":1", "package-1", 250, t);
}

static void no_part_passes_for_the_whole(void **state) {
    scenario *const cases[] = {no_sensors,      only_for_root, stops_being_readable,
                               gpu_never_moves, gpu_is_reset,  one_of_two_packages};
    for (size_t n = 0; n < sizeof cases / sizeof *cases; n++) {
        assert_int_equal(enter_new_folder(state), 0);
        assert_unknown(measure(cases[n], gpu, 4, 10));
        assert_int_equal(leave_folder(state), 0);
    }
}

static void one_gpu_has_no_counter(double t) {
    nvidia_node(t);
    put("nvml/", other_gpu, "not supported");
}

static void gpus_count_all_or_not_at_all(void **state) {
    (void)state;
    assert_power(measure(one_gpu_has_no_counter, other_gpu, 3, 7), 900, "RAPL without DRAM");
    if (hc_world_get()->ranks > 1)
        assert_unknown(measure(one_gpu_has_no_counter, rank() == 2 ? other_gpu : gpu, 3, 7));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_new_folder, leave_folder)

// The mock lies beside this program. Once it is loaded, the meter finds it under NVML's name.
int main(int count, char **words) {
    (void)count;
    char mock[4096];
    snprintf(mock, sizeof mock, "%s/libmock_nvml.so", dirname(words[0]));
    void *nvml = dlopen(mock, RTLD_NOW);
    if (!nvml)
        hc_fatal(HC_EXIT_SYSTEM, "%s", dlerror());
    nvml_users = dlsym(nvml, "mock_nvml_users");
    hc_test_world_start();
    const struct CMUnitTest tests[] = {
        TEST(rapl_counts_each_package_and_its_memory_once),
        TEST(crays_counter_stands_alone),
        TEST(a_shared_gpu_counts_once_and_an_idle_one_not_at_all),
        TEST(hwmon_gives_energy_or_else_power),
        TEST(one_missed_reading_does_no_harm),
        TEST(a_gap_that_could_hide_a_wrap_is_left_out),
        TEST(no_part_passes_for_the_whole),
        TEST(gpus_count_all_or_not_at_all),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    hc_world_stop();
    return failed;
}
