// A short seeded run of the parser's fuzz target, on damaged copies of the built-in decks.
#include "app/generated.h"
#include "app/settings/settings.h"
#include "grid/maths.h"
#include "verify/tests/support/fuzz_settings.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

enum { ROUNDS_A_DECK = 600, ROOM = 16384, LONGEST_PIECE = 128 };

static size_t below(size_t limit) {
    static uint64_t counter;
    return hc_hash(++counter) % limit;
}

static const char *any_piece(void) {
    static const char *const pieces[] = {
        "\n",       "\r", "=",  "[",  "]", "\"", "#",    ",",  "e",    "d9",   "-",   ".",
        "\xff\xfe", "“",  "km", "\1", "0", "1",  "1e99", "on", "auto", "none", "2,3", "7 h"};
    return pieces[below(sizeof pieces / sizeof *pieces)];
}

static size_t damage(char *text, size_t size) {
    char piece[LONGEST_PIECE] = {(char)below(256)};
    size_t at = below(size + 1), length = 1, cut = below(3);
    const size_t kind = below(3);
    if (kind == 1)
        length = (size_t)snprintf(piece, sizeof piece, "%s", any_piece());
    if (kind == 2) {
        length = (size_t)snprintf(piece, sizeof piece, "\1%s=%s",
                                  hc_keys[below((size_t)hc_key_count)].name, any_piece());
        at = size;
    }
    cut = at + cut > size ? 0 : cut;
    memmove(text + at + length, text + at + cut, size - at - cut);
    memcpy(text + at, piece, length);
    return size + length - cut;
}

static void damaged_decks_are_read_or_refused(void **state) {
    (void)state;
    int tried = 0;
    for (const hc_embedded_file *deck = hc_embedded_files; deck->name; deck++)
        for (int round = 0; strstr(deck->name, ".ini") && round < ROUNDS_A_DECK; round++, tried++) {
            static char text[ROOM];
            size_t size = deck->size;
            assert_true(size < ROOM / 2);
            memcpy(text, deck->bytes, size);
            for (size_t n = below(3) + 1; n > 0; n--)
                size = damage(text, size);
            LLVMFuzzerTestOneInput((const uint8_t *)text, size);
        }
    assert_in_range(fuzz_inputs_accepted, tried / 20, tried - tried / 20); // both paths were taken
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(damaged_decks_are_read_or_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
