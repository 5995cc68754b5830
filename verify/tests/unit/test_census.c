// The census, on invented ranks and an invented node, and then of this process.
#include "comm/runtime/internal.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

// On a node with two GPUs and two cores, each of two hardware threads.
static hc_rank_info rank_on(int rank, int boot_id, int cpu, const char *bus_id) {
    hc_rank_info info = {.rank = rank, .threads = 1, .boot_id = boot_id, .node_gpus = 2};
    for (int n = 0; n < 4; n++) {
        CPU_SET(n, &info.permitted[HC_LOGICAL]);
        CPU_SET(n % 2, &info.permitted[HC_PHYSICAL]);
    }
    CPU_SET(cpu, &info.cores[HC_LOGICAL]);
    CPU_SET(cpu % 2, &info.cores[HC_PHYSICAL]);
    snprintf(info.bus_id, sizeof info.bus_id, "%s", bus_id);
    return info;
}

static hc_census compared(hc_rank_info *ranks, int count) {
    hc_census census = {.ranks = count, .rank = ranks};
    hc_census_compare(&census);
    return census;
}

static void sharing_is_counted_node_by_node(void **state) {
    (void)state;
    hc_rank_info r[] = {rank_on(0, 9, 0, "a"), rank_on(1, 5, 0, "a"), rank_on(2, 9, 1, "b"),
                        rank_on(3, 5, 2, "a")};
    assert_false(compared(r, 4).crowded);
    assert_true(hc_rank_shares_nothing(&r[0]) && hc_rank_shares_nothing(&r[2]));
    assert_true(r[0].idle[HC_PHYSICAL] == 0 && r[0].idle_gpus == 0);
    assert_true(r[3].share[HC_LOGICAL] == 1 && r[3].share[HC_PHYSICAL] == 0.5F);
    assert_true(r[3].idle[HC_PHYSICAL] == 1 && r[3].gpu_users == 2 && r[3].idle_gpus == 1);
    assert_false(hc_rank_shares_nothing(&r[1]));
}

static void every_rank_on_gpu_0_is_counted(void **state) {
    (void)state;
    hc_rank_info r[] = {rank_on(0, 1, 0, "01:00"), rank_on(1, 2, 0, "01:00"),
                        rank_on(2, 1, 0, "01:00"), rank_on(3, 2, 0, "01:00")};
    const hc_census census = compared(r, 4);
    assert_int_equal(census.gpus, 2);
    assert_int_equal(census.gpu_sharers, 2);
    assert_true(census.crowded);
}

static void ranks_that_each_see_only_their_own_gpu_do_not_share(void **state) {
    (void)state;
    hc_rank_info r[] = {rank_on(0, 1, 0, "01:00"), rank_on(1, 1, 1, "41:00"), rank_on(2, 1, 2, "")};
    r[2].gpu = -1;
    const hc_census census = compared(r, 3);
    assert_int_equal(census.gpus, 2);
    assert_int_equal(census.gpu_sharers, 0);
}

static void ranks_with_another_back_end_are_named(void **state) {
    (void)state;
    hc_rank_info r[9] = {0};
    for (int n = 0; n < 9; n++) {
        r[n].backend = n == 2 ? HC_BACKEND_CPU : HC_BACKEND_GPU;
        snprintf(r[n].host, sizeof r[n].host, "n%d", n);
    }
    hc_error error;
    assert_true(hc_check_same_backend(&(hc_census){.ranks = 2, .rank = r}, &error));
    assert_false(hc_check_same_backend(&(hc_census){.ranks = 9, .rank = r}, &error));
    assert_int_equal(error.status, HC_EXIT_SYSTEM);
    assert_string_equal(strchr(error.text, ';'),
                        "; 1 with cpu and host halos, on n2 (rank 2); 8 with gpu and host halos, "
                        "on n0 (rank 0) n1 (rank 1) n3 (rank 3) n4 (rank 4) n5 (rank 5) n6 (rank "
                        "6) and more");
}

// clang-format off
#define OPEN(type, index, cpus, nodes)                                                             \
    "<object type=\"" type "\" os_index=\"" index "\" cpuset=\"" cpus "\" complete_cpuset=\"" cpus \
    "\" nodeset=\"" nodes "\" complete_nodeset=\"" nodes "\">"
#define CLOSE "</object>"
#define BRIDGE(buses) "<object type=\"Bridge\" bridge_type=\"0-1\" bridge_pci=\"0000:[" buses "]\">"
#define PCI(bus, class, model)                                                                     \
    "<object type=\"PCIDev\" pci_busid=\"0000:" bus ":00.0\" pci_type=\"" class " [" model         \
    "] [0000:0000] 00\">"
#define GPU(bus, model) PCI(bus, "0302", "10de:" model) CLOSE
#define ADAPTER(bus, name, type)                                                                   \
    PCI(bus, "0207", "15b3:101b") "<object type=\"OSDev\" name=\"" name "\" osdev_type=\"" type    \
    "\"/>" CLOSE

// Two packages, each with one core of two hardware threads. The second has two PCI trees.
static const char node_xml[] =
    "<topology version=\"2.0\">" OPEN("Machine", "0", "0xf", "0x3")
      OPEN("Package", "0", "0x5", "0x1") OPEN("NUMANode", "0", "0x5", "0x1") CLOSE
        OPEN("Core", "0", "0x5", "0x1")
          OPEN("PU", "0", "0x1", "0x1") CLOSE OPEN("PU", "2", "0x4", "0x1") CLOSE CLOSE
        BRIDGE("00-0f") ADAPTER("01", "eth0", "2") GPU("02", "22a3") CLOSE
        BRIDGE("10-1f") ADAPTER("11", "mlx5_0", "3") CLOSE CLOSE
      OPEN("Package", "1", "0xa", "0x2") OPEN("NUMANode", "1", "0xa", "0x2") CLOSE
        OPEN("Core", "0", "0xa", "0x2")
          OPEN("PU", "1", "0x2", "0x2") CLOSE OPEN("PU", "3", "0x8", "0x2") CLOSE CLOSE
        BRIDGE("30-3f") ADAPTER("31", "mlx5_1", "3") GPU("3b", "2330") CLOSE
        BRIDGE("a0-af") ADAPTER("a1", "mlx5_2", "3") GPU("af", "2330") CLOSE CLOSE
    CLOSE "</topology>";
// clang-format on

static hc_rank_info located(int cpu, const char *bus_id, int visible_gpus) {
    hc_rank_info info = {.visible_gpus = visible_gpus};
    snprintf(info.bus_id, sizeof info.bus_id, "%s", bus_id);
    hc_topology_locate(&info, cpu);
    return info;
}

static void cores_and_gpus_are_counted_on_a_sample_node(void **state) {
    (void)state;
    hc_topology_import(node_xml);
    assert_int_equal(hc_topology_core_of(3), 1);
    assert_int_equal(hc_topology_core_of(0), 0);
    assert_int_equal(hc_topology_core_of(65), 65);
    assert_int_equal(located(0, "0000:3B:00.0", 1).node_gpus, 2);
    assert_int_equal(located(0, "0000:3B:00.0", 4).node_gpus, 4);
    assert_int_equal(located(0, "0000:99:00.0", 0).node_gpus, 0);
}

static void the_nearest_memory_and_adapter_are_found(void **state) {
    (void)state;
    hc_topology_import(node_xml);
    const hc_rank_info far_from_its_gpu = located(2, "0000:AF:00.0", 1), no_gpu = located(3, "", 0);
    assert_true(far_from_its_gpu.numa == 0 && far_from_its_gpu.gpu_numa == 1);
    assert_string_equal(far_from_its_gpu.adapter, "mlx5_2");
    assert_true(no_gpu.numa == 1 && no_gpu.gpu_numa == -1);
    assert_string_equal(no_gpu.adapter, "mlx5_1");
    const hc_rank_info beside_ethernet = located(1, "0000:02:00.0", 1);
    assert_string_equal(beside_ethernet.adapter, "mlx5_0");
}

// This process is taken to run on the sample's cpu 0, in its first package.
static void devices_in_another_package_are_far(void **state) {
    (void)state;
    cpu_set_t before, first = {0};
    CPU_SET(0, &first);
    sched_getaffinity(0, sizeof before, &before);
    if (sched_setaffinity(0, sizeof first, &first) != 0)
        skip();
    hc_topology_import(node_xml);
    const hc_rank_info far = located(0, "0000:AF:00.0", 1), near = located(0, "0000:02:00.0", 1);
    assert_true(far.far_from_gpu && far.far_from_adapter);
    assert_int_equal(far.may_be_near_gpu, CPU_ISSET(1, &far.permitted[HC_LOGICAL]) ||
                                              CPU_ISSET(3, &far.permitted[HC_LOGICAL]));
    assert_true(!near.far_from_gpu && !near.far_from_adapter && !located(0, "", 0).far_from_gpu);
    sched_setaffinity(0, sizeof before, &before);
}

static void without_a_topology_the_fields_are_unknown(void **state) {
    (void)state;
    hc_topology_import("not XML");
    const hc_rank_info info = located(0, "0000:3B:00.0", 1);
    assert_true(info.numa == -1 && info.gpu_numa == -1 && info.node_gpus == 1 && !*info.adapter);
    assert_int_equal(hc_topology_core_of(3), 3);
    const cpu_set_t bound = hc_topology_binding(1);
    assert_true(CPU_COUNT(&bound) > 0);
}

static void this_process_is_found_where_it_is_bound(void **state) {
    (void)state;
    const int cpu = sched_getcpu();
    cpu_set_t one = {0};
    CPU_SET(cpu, &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    hc_error error;
    assert_true(hc_world_start(&error));
    const hc_census *census = hc_census_take(NULL);
    const hc_rank_info *own = census->rank;
    char list[16];
    snprintf(list, sizeof list, "%d", cpu);
    assert_string_equal(own->core_list, list);
    assert_true(census->ranks == 1 && census->gpus == 0 && own->gpu == -1 && own->numa >= 0);
    assert_true(own->backend == HC_BACKEND_AUTO && own->share[HC_LOGICAL] == 1);
    assert_ptr_equal(hc_census_take(NULL)->rank, own);
    hc_world_stop();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sharing_is_counted_node_by_node),
        cmocka_unit_test(every_rank_on_gpu_0_is_counted),
        cmocka_unit_test(ranks_that_each_see_only_their_own_gpu_do_not_share),
        cmocka_unit_test(ranks_with_another_back_end_are_named),
        cmocka_unit_test(cores_and_gpus_are_counted_on_a_sample_node),
        cmocka_unit_test(the_nearest_memory_and_adapter_are_found),
        cmocka_unit_test(devices_in_another_package_are_far),
        cmocka_unit_test(without_a_topology_the_fields_are_unknown),
        cmocka_unit_test(this_process_is_found_where_it_is_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
