// Slabs in the cases that small runs never meet: bands of rows, and a rank with nothing to move.
// ranks: 1 3
#include "app/files/internal.h"
#include "comm/runtime.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

enum { NX = 7, NY = 5, NZ = 3 };

static double value_at(const hc_slab *slab, int n) {
    const int i = slab->box.x + n % slab->box.nx, j = slab->box.y + n / slab->box.nx;
    return 100 * slab->first + 10 * j + i;
}

// As a level of several GiB would be: alone in its slab, and in bands, here more than it has rows.
static hc_slab huge_slab(hc_box box, int bands) {
    hc_slab slab = hc_slab_begin(MPI_COMM_WORLD, box, NZ);
    slab.capacity = 1, slab.bands = bands;
    return slab;
}

static void bands_and_empty_boxes_make_a_whole_dataset(void **state) {
    (void)state;
    const hc_world *world = hc_world_get();
    const hc_box all = {0, 0, NX, NY}, thirds[] = {{0, 0, 2, NY}, {0}, {2, 0, NX - 2, NY}};
    const hsize_t size[] = {NZ, NY, NX};
    hc_error error;
    hc_hdf file = hc_hdf_named("test", "slab.h5", MPI_COMM_WORLD);
    assert_true(hc_hdf_create(&file, 1 << 16, &error));
    hid_t dataset = hc_hdf_create_dataset(&file, "a", H5T_NATIVE_DOUBLE, 3, size, NULL);
    for (hc_slab slab = huge_slab(world->ranks == 1 ? all : thirds[world->rank], NY + 2);
         hc_slab_next(&slab);) {
        for (int n = 0; n < hc_box_cells(slab.box); n++)
            ((double *)slab.values)[n] = value_at(&slab, n);
        hc_slab_write(&slab, &file, dataset, HC_NO_RECORD, H5T_NATIVE_DOUBLE);
    }
    H5Dclose(dataset);
    hc_hdf_close(&file);

    assert_true(hc_hdf_open(&file, &error));
    dataset = hc_hdf_open_dataset(&file, "a", 3, size);
    int right = 0;
    for (hc_slab slab = huge_slab(all, 2); hc_slab_next(&slab);) {
        assert_true(hc_slab_read(&slab, dataset, HC_NO_RECORD, H5T_NATIVE_DOUBLE));
        for (int n = 0; n < NX * NY; n++)
            right += ((double *)slab.values)[n] == value_at(&slab, n);
    }
    H5Dclose(dataset);
    hc_hdf_close(&file);
    assert_int_equal(right, NX * NY * NZ);
}

int main(void) {
    hc_error error;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bands_and_empty_boxes_make_a_whole_dataset)};
    const int failed = hc_world_start(&error) ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
    hc_world_stop();
    return failed;
}
