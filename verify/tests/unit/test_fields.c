// The rules that every row of the table of fields must keep, a new one too.
#include "physics/model.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static hc_model_settings with_passive(int tracers) {
    hc_model_settings settings = hc_model_defaults();
    settings.physics.passive = tracers;
    return settings;
}

// The digest has 16 bits for the id. tracers.passive takes up to 10000.
static void no_two_variables_share_a_digest_id(void **state) {
    (void)state;
    static bool taken[1 << 16];
    hc_model_settings settings = with_passive(10000);
    settings.equations = HC_NONHYDROSTATIC;
    for (hc_variable v = {0}; hc_next_variable(&v, &settings, HC_PROGNOSTIC);) {
        assert_in_range(v.row->digest_id + v.member, 0, 65535);
        assert_false(taken[v.row->digest_id + v.member]);
        taken[v.row->digest_id + v.member] = true;
    }
    assert_true(taken[0] && taken[10004]);
}

static void each_row_has_what_its_roles_need(void **state) {
    (void)state;
    for (const hc_field_row *row = hc_field_table; row < hc_field_table + HC_FIELD_COUNT; row++) {
        const hc_field_row *storage = row->roles & HC_STORED ? row : &hc_field_table[row->view_of];
        assert_non_null(row->name);
        for (const hc_field_row *other = hc_field_table; other < row; other++)
            if (row != &hc_field_table[HC_DIAGNOSED_W] || other != &hc_field_table[HC_W])
                assert_string_not_equal(row->name, other->name); // each model has one of those
        if (row != &hc_field_table[HC_DEPTH])
            assert_true(storage->roles & HC_STORED && storage->has_levels == row->has_levels);
        if (row->roles & HC_IN_CHECKPOINT || row->halo != HC_NO_HALO)
            assert_ptr_equal(storage, row);
        if (row->roles & HC_PROGNOSTIC)
            assert_true(row->limit > 0 && storage->roles & HC_IN_CHECKPOINT);
        if (row->roles & HC_IN_OUTPUT)
            assert_true(row->units && row->long_name);
    }
}

static void a_row_exists_only_when_its_option_is_on(void **state) {
    (void)state;
    for (int passive = 0; passive <= 2; passive += 2) {
        const hc_model_settings settings = with_passive(passive);
        int count = 0;
        for (hc_variable v = {0}; hc_next_variable(&v, &settings, HC_IN_BUDGET); count++)
            if (count == 3)
                assert_string_equal(hc_variable_name(v, '_').text, "passive_2");
        assert_int_equal(count, 2 + passive);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_two_variables_share_a_digest_id),
        cmocka_unit_test(each_row_has_what_its_roles_need),
        cmocka_unit_test(a_row_exists_only_when_its_option_is_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
