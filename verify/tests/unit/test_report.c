// The tree of results, and the text that is made from it, where no machine here would reach them.
#include "app/report/report.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static void the_text_lists_the_gpus_of_the_tree(void **state) {
    (void)state;
    hc_results results = {json_pack("{ss ss ss si si si si}", "backend", "gpu", "device", "A GPU",
                                    "driver", "d 1", "gpus", 9, "ranks", 9, "threads", 1, "nodes",
                                    3)};
    hc_json_add(results.tree, "{ss}", "halo_path", "staged");
    for (int rank = 0; rank < 9; rank++)
        hc_json_append(results.tree, "gpu_of_rank", "{si ss si si ss}", "rank", rank, "host", "n",
                       "gpu", rank % 3, "visible_gpus", 4, "bus_id", "01:00");
    fflush(stdout);
    FILE *file = tmpfile();
    const int console = dup(STDOUT_FILENO);
    dup2(fileno(file), STDOUT_FILENO);
    hc_print_results(&results);
    hc_print_results(&results); // which must print nothing again
    dup2(console, STDOUT_FILENO);
    char text[4096] = "";
    rewind(file);
    assert_true(fread(text, 1, sizeof text - 1, file) > 0);
    fclose(file);
    assert_non_null(strstr(text, "9 ranks of 1 thread on 3 nodes"));
    assert_non_null(strstr(text, "rank 7 on n has GPU 1 of 4, at 01:00"));
    assert_null(strstr(text, "rank 8 on"));
    assert_non_null(strstr(text, "the report lists the other 1"));
    assert_null(strstr(strstr(text, "gpu: A GPU, d 1") + 1, "gpu: A GPU"));
    json_decref(results.tree);
}

static void bytes_that_are_not_utf8_are_left_out(void **state) {
    (void)state;
    json_t *text = hc_json_text("caf\xe9 é\"\xe2\x82");
    assert_string_equal(json_string_value(text), "caf é\"");
    json_decref(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_text_lists_the_gpus_of_the_tree),
        cmocka_unit_test(bytes_that_are_not_utf8_are_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
