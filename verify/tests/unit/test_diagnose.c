// The judgements of `halocline diagnose`, on made-up machines.
#include "app/report/report.h"
#include "verify/diagnose/blame.h"
#include "verify/diagnose/probes.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

enum { MOST_HOSTS = 6 };

// Every two ranks on different hosts are an edge. `slow` lists the slow ones as pairs of digits,
// and the guilty hosts come as digits too.
static void assert_blame(int hosts, int ranks_each, const char *slow, const char *known,
                         const char *expected) {
    hc_edge edges[50];
    int place[10], count = 0;
    bool guilty[10] = {false};
    for (int b = 0; b < hosts * ranks_each; b++) {
        place[b] = b / ranks_each;
        for (int a = 0; a < b; a++)
            if (place[a] != place[b])
                edges[count++] = (hc_edge){
                    {a, b}, strstr(slow, (char[]){(char)('0' + a), (char)('0' + b), 0}) != NULL};
    }
    for (; *known; known++)
        guilty[*known - '0'] = true;
    hc_blame_places(edges, count, place, hosts * ranks_each, guilty);
    char found[MOST_HOSTS + 1] = "";
    for (int host = 0; host < hosts; host++)
        if (guilty[host])
            hc_append(found, sizeof found, "%d", host);
    assert_string_equal(found, expected);
}

static void the_fewest_hosts_explain_the_slow_pairs(void **state) {
    (void)state;
    assert_blame(3, 1, "01 12", "", "1");
    assert_blame(5, 1, "02 12 23 24", "", "2");
    assert_blame(5, 1, "02 12 23", "", "2");              // one pair was lucky
    assert_blame(5, 1, "02 12 23 24 01", "", "2");        // and a slow link
    assert_blame(5, 1, "01 02 03 04 12 13 14", "", "01"); // two bad hosts
    assert_blame(4, 2, "02 03 04 05 06 07", "", "0");     // one bad adapter of two
    assert_blame(5, 1, "01 02 03", "1", "01");
    assert_blame(5, 1, "01 02 03", "12", "12"); // what is left is one link
}

static void no_host_is_blamed_without_contrast(void **state) {
    (void)state;
    assert_blame(2, 1, "01", "", "");
    assert_blame(2, 3, "03 04 05 13 14 15", "", "");
    assert_blame(5, 1, "13", "", "");
    assert_blame(5, 1, "13 14", "", "");
    assert_blame(4, 1, "01 02 03 12 13 23", "", ""); // everything is slow
    assert_blame(5, 1, "02 03 04 12 13 14", "", ""); // the link between two switches
}

static void a_tournament_has_every_pair_once(void **state) {
    (void)state;
    for (int ranks = 2; ranks < 20; ranks++)
        for (int rank = 0; rank < ranks; rank++) {
            int met = 0, meetings = 0;
            for (int round = 0; round < hc_tournament_rounds(ranks); round++) {
                const int partner = hc_tournament_partner(rank, ranks, round);
                if (partner < 0)
                    continue;
                assert_int_equal(hc_tournament_partner(partner, ranks, round), rank);
                met |= 1 << partner;
                meetings++;
            }
            assert_true(meetings == ranks - 1 && (met | 1 << rank) == (1 << ranks) - 1);
        }
}

static void rounds_pair_off_and_reach_every_neighbour(void **state) {
    (void)state;
    static const int grids[][2] = {{2, 1}, {1, 3}, {2, 2}, {5, 1}, {7, 9}, {100, 100}};
    for (size_t n = 0; n < sizeof grids / sizeof *grids; n++) {
        const int px = grids[n][0], ranks = px * grids[n][1];
        for (int rank = 0; rank < ranks; rank++) {
            int mine[HC_MAX_ROUNDS], theirs[HC_MAX_ROUNDS], met = 0;
            const int rounds = hc_pair_up(rank, ranks, px, 8, mine);
            const int east = rank - rank % px + (rank + 1) % px, north = (rank + px) % ranks;
            bool met_east = east == rank, met_north = north == rank;
            for (int round = 0; round < rounds; round++) {
                if (mine[round] < 0)
                    continue;
                assert_int_equal(hc_pair_up(mine[round], ranks, px, 8, theirs), rounds);
                assert_int_equal(theirs[round], rank);
                met_east |= mine[round] == east;
                met_north |= mine[round] == north;
                met++;
            }
            assert_true(met_east && met_north && (ranks > 5 || met == ranks - 1));
        }
    }
}

static void put(const char *folder, const char *name, const char *text) {
    char path[300];
    snprintf(path, sizeof path, "sys/%s/%s", folder, name);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "%s\n", text);
    fclose(file);
}

static void put_pcie(const char *device, const char *width, const char *speed) {
    put(device, "current_link_width", width);
    put(device, "max_link_width", "16");
    put(device, "current_link_speed", speed);
    put(device, "max_link_speed", "16.0 GT/s PCIe");
}

static void adapters_are_read_from_a_sample_tree(void **state) {
    (void)state;
    put("class/infiniband/mlx5_0/ports/1", "rate", "200 Gb/sec (4X HDR)");
    put("class/infiniband/mlx5_0/ports/1", "state", "4: ACTIVE");
    put("class/infiniband/mlx5_0/ports/2", "state", "1: DOWN");
    put_pcie("class/infiniband/mlx5_0/device", "8", "Unknown speed");
    put("class/net/ib0/device/infiniband/mlx5_0", "node_type", "1: CA");
    put("class/net/lo", "operstate", "unknown");
    put("class/net/eth0", "operstate", "up");
    put("class/net/eth0", "speed", "25000");
    put_pcie("class/net/eth0/device", "16", "8.0 GT/s PCIe");
    put("class/net/eth1", "speed", "-1");
    put_pcie("class/net/eth1/device", "0", "Unknown");

    hc_adapter a[8];
    assert_int_equal(hc_sysfs_adapters("nowhere", a, 8), 0);
    assert_int_equal(hc_sysfs_adapters("sys", a, 1), 1);
    assert_int_equal(hc_sysfs_adapters("sys", a, 8), 4);
    assert_string_equal(a[0].name, "mlx5_0/1");
    assert_true(a[0].up && a[0].rate == 200 && !a[1].up);
    assert_memory_equal(&a[0].path.card, (&(hc_pcie){8, 16, 0, 16}), sizeof(hc_pcie));
    assert_string_equal(a[2].name, "eth0");
    assert_true(a[2].up && a[2].rate == 25 && a[2].path.card.speed == 8);
    assert_true(a[3].rate == 0 && a[3].path.card.max_width == 0);
}

static void a_gpu_link_is_read_from_a_sample_tree(void **state) {
    (void)state;
    put_pcie("bus/pci/devices/0000:3b:00.0", "4", "2.5 GT/s PCIe");
    assert_true(hc_sysfs_pcie("sys", "0000:3B:00.0").card.width == 4);
}

static void a_thousand_bad_nodes_fit_a_screen(void **state) {
    (void)state;
    enum { RANKS = 4000 };
    static hc_diagnosis d = {.ranks = RANKS, .probe = "ranks"};
    static bool guilty[RANKS], drained[RANKS];
    static hc_rank_info ranks[RANKS];
    json_t *tree = json_object();
    d.census = &(hc_census){RANKS, ranks};
    d.results = &(hc_results){tree};
    d.against_ranks = json_array();
    d.guilty = guilty;
    d.drained = drained;
    d.pairs = &(hc_pair){0}; // of which none counts
    for (int rank = 0; rank < RANKS; rank++) {
        ranks[rank].node = rank / 4 * 4;
        snprintf(ranks[rank].host, HC_HOST_SIZE, "node%04d", rank / 4);
        for (int n = 0; n < 5; n++)
            hc_suspect(&d, rank, -1, "check the node's clocks and cooling", "slow");
        hc_drain(&d, rank);
    }
    hc_draw_verdict(&d);
    json_decref(d.against_ranks);
    assert_int_equal(json_array_size(json_object_get(tree, "drain")), RANKS / 4);
    fflush(stdout);
    FILE *text = tmpfile();
    const int console = dup(STDOUT_FILENO);
    dup2(fileno(text), STDOUT_FILENO);
    hc_print_diagnosed_suspects(tree);
    dup2(console, STDOUT_FILENO);
    rewind(text);
    int lines = 0;
    for (char line[200]; fgets(line, sizeof line, text); lines++)
        assert_in_range(strlen(line), 1, 81);
    fclose(text);
    assert_in_range(lines, 3, 24);
    assert_int_equal(json_array_size(json_object_get(tree, "suspects")), RANKS);
    json_decref(tree);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fewest_hosts_explain_the_slow_pairs),
        cmocka_unit_test(no_host_is_blamed_without_contrast),
        cmocka_unit_test(a_tournament_has_every_pair_once),
        cmocka_unit_test(rounds_pair_off_and_reach_every_neighbour),
        cmocka_unit_test(adapters_are_read_from_a_sample_tree),
        cmocka_unit_test(a_gpu_link_is_read_from_a_sample_tree),
        cmocka_unit_test(a_thousand_bad_nodes_fit_a_screen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
