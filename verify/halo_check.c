// Checks halo exchanges and scatters against values that follow from a cell's global indices alone.
#include "verify/halo_check.h"

#include "comm/collective.h"
#include "comm/runtime.h"
#include "comm/scatter.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// A cell's value is its number times SPREAD, which sets bits in both halves of 8 bytes and leaves
// the number itself in 4. Multiplying by GATHER undoes that.
static const uint64_t SPREAD = (1ULL << 32) + 1, GATHER = 1 - (1ULL << 32), POISON = ~0ULL;

enum { TYPES = 4, SHAPES = 3 };

// One level of a field, on the host, with its whole halo.
typedef struct {
    const hc_domain *domain;
    const char *exchange; // its name
    int nx, ny, width;    // of the whole grid; of the halo that the exchange fills
    hc_periodic periodic;
    hc_box place;    // this rank's cells, in global indices
    bool fills_own;  // the exchange fills those too, as a scatter from another array does
    bool sides_only; // it leaves the corners of the halo
    const hc_field *field;
    bool wide;     // its cells have 8 bytes, not 4
    int level;     // in the field, through all its members
    int64_t layer; // among all the fields of the exchange, from 1, so that no value is 0
    void *cells;
} level_copy;

static uint64_t value_at(const level_copy *s, int64_t x, int64_t y) {
    return (((uint64_t)s->layer * s->ny + y) * s->nx + x) * SPREAD;
}

static size_t index_of(const level_copy *s, int i, int j) {
    const hc_layout *layout = &s->field->layout;
    return (size_t)(j + layout->halo) * (layout->nx + 2 * layout->halo) + i + layout->halo;
}

static size_t bytes_of(const level_copy *s) {
    const hc_layout *layout = &s->field->layout;
    return hc_type_size(s->field->type) * index_of(s, -layout->halo, layout->ny + layout->halo);
}

static void fill(const level_copy *s) {
    const hc_box place = s->place;
    memset(s->cells, 0xff, bytes_of(s));
    for (int j = 0; !s->fills_own && j < place.ny; j++) {
        const size_t row = index_of(s, 0, j);
        const uint64_t first = value_at(s, place.x, place.y + j);
        if (s->wide)
            for (int i = 0; i < place.nx; i++)
                ((uint64_t *)s->cells)[row + i] = first + i * SPREAD;
        else
            for (int i = 0; i < place.nx; i++)
                ((uint32_t *)s->cells)[row + i] = (uint32_t)first + i;
    }
    hc_field_upload(s->domain->device, s->field, s->level, 1, s->field->layout.halo, s->cells);
}

// The global index that a local one stands for, or -1 if the exchange should not reach it.
static int source_of(int local, int start, int own, int cells, bool periodic, int width) {
    const int global = start + local;
    if (local < -width || local >= own + width)
        return -1;
    if (global >= 0 && global < cells)
        return global;
    return periodic ? hc_wrap(global, cells) : -1;
}

static void describe(const level_copy *s, int i, int j, uint64_t found, hc_halo_verdict *verdict) {
    const uint64_t number = s->wide ? found * GATHER : found;
    const uint64_t nx = s->nx, ny = s->ny;
    char holds[80] = "a value from another level, field or exchange";
    if (found == (s->wide ? POISON : (uint32_t)POISON))
        snprintf(holds, sizeof holds, "its poison, so nothing filled it");
    else if (number / nx / ny == (uint64_t)s->layer)
        snprintf(holds, sizeof holds, "the value of cell (%d, %d)", (int)(number % nx),
                 (int)(number / nx % ny));
    snprintf(verdict->failure, sizeof verdict->failure,
             "rank %d on host %s: after the exchange of %s, field %s, member %d, cell (%d, %d, %d) "
             "holds %s",
             hc_world_get()->rank, hc_world_get()->host, s->exchange, s->field->name,
             s->level / s->field->levels, s->place.x + i, s->place.y + j,
             s->level % s->field->levels, holds);
}

// Of the own cells, only those near the edge could be hit by an unpacking that is slightly off.
static void inspect(const level_copy *s, hc_halo_verdict *verdict) {
    const hc_periodic periodic = s->periodic;
    const hc_box own = s->place;
    const int halo = s->field->layout.halo, width = s->width;
    hc_field_download(s->domain->device, s->field, s->level, 1, halo, s->cells);
    for (int j = -halo; j < own.ny + halo; j++) {
        const int y = source_of(j, own.y, own.ny, s->ny, periodic & HC_PERIODIC_Y, width);
        const bool inner_row = !s->fills_own && halo > 0 && j >= halo && j < own.ny - halo;
        for (int i = -halo; i < own.nx + halo; i++) {
            if (inner_row && i == halo)
                i = hc_imax(i, own.nx - halo);
            const int x = source_of(i, own.x, own.nx, s->nx, periodic & HC_PERIODIC_X, width);
            const bool beside = i < 0 || i >= own.nx, beyond = j < 0 || j >= own.ny;
            const bool reached = x >= 0 && y >= 0 && !(s->sides_only && beside && beyond);
            const uint64_t due = reached ? value_at(s, x, y) : POISON;
            const uint64_t found = s->wide ? ((const uint64_t *)s->cells)[index_of(s, i, j)]
                                           : ((const uint32_t *)s->cells)[index_of(s, i, j)];
            verdict->compared += reached && (s->fills_own || beside || beyond);
            if (found != (s->wide ? due : (uint32_t)due) && verdict->wrong++ == 0)
                describe(s, i, j, found, verdict);
        }
    }
}

// Fills each level of each field or, given a verdict, inspects it.
static void visit(level_copy s, hc_field *const *fields, int count, hc_halo_verdict *verdict) {
    s.layer = 1;
    for (int n = 0; n < count; n++) {
        s.field = fields[n];
        s.wide = hc_type_size(s.field->type) == 8;
        s.place.nx = s.field->layout.nx; // both are 0 if the box is empty
        s.place.ny = s.field->layout.ny;
        s.cells = hc_allocate(1, bytes_of(&s));
        for (s.level = 0; s.level < s.field->levels * s.field->members; s.level++, s.layer++)
            if (verdict)
                inspect(&s, verdict);
            else
                fill(&s);
        free(s.cells);
    }
}

// The last exchange empties the buffers, so that a later check cannot pass on what this one left.
static void check_plan(hc_halo *plan, hc_halo_verdict *verdict) {
    const hc_domain *domain = plan->domain;
    const hc_halo_group *group = &plan->group;
    const level_copy s = {.domain = domain,
                          .exchange = group->name,
                          .nx = domain->partition.nx,
                          .ny = domain->partition.ny,
                          .width = group->width,
                          .periodic = domain->partition.periodic,
                          .place = domain->place};
    hc_halo_settle(plan);
    visit(s, group->field, group->count, NULL);
    hc_halo_exchange(plan);
    visit(s, group->field, group->count, verdict);
    for (int n = 0; n < group->count; n++)
        hc_field_zero(domain->device, group->field[n]);
    hc_halo_exchange(plan);
    hc_halo_settle(plan);
    hc_stream_wait(domain->device, HC_STREAM_COMPUTE);
}

// An array with the strides that a scatter expects. An empty box has no halo either.
static hc_field create_array(hc_device *device, const char *name, hc_box box, ptrdiff_t pitch,
                             ptrdiff_t plane, hc_scatter_shape shape) {
    const int halo = shape.width;
    const hc_layout empty = {.pitch = 1, .plane = 1};
    const hc_layout layout = {box.nx, box.ny, halo, pitch, plane, .origin = halo * pitch + halo};
    return hc_field_create(device, name, hc_box_cells(box) > 0 ? layout : empty, shape.levels, 1);
}

static void check_scatter(const hc_domain *domain, hc_scatter *scatter, hc_halo_verdict *verdict) {
    hc_device *device = domain->device;
    const hc_scatter_shape shape = scatter->shape;
    char name[48];
    snprintf(name, sizeof name, "scatter of %d x %d cells", scatter->nx, scatter->ny);
    level_copy s = {.domain = domain,
                    .exchange = scatter->messages->name,
                    .nx = scatter->nx,
                    .ny = scatter->ny,
                    .width = shape.width,
                    .periodic = scatter->periodic,
                    .sides_only = shape.sides_only,
                    .place = scatter->from};
    hc_field target =
        create_array(device, name, scatter->to, scatter->to_pitch, scatter->to_plane, shape);
    hc_field source = {0}, *to = &target, *from = shape.in_place ? &target : &source;
    if (!shape.in_place) {
        source = create_array(device, name, scatter->from, scatter->from_pitch, scatter->from_plane,
                              (hc_scatter_shape){.levels = shape.levels});
        visit(s, &from, 1, NULL);
    }
    s.place = scatter->to;
    s.fills_own = !shape.in_place;
    visit(s, &to, 1, NULL);
    hc_scatter_run(scatter, from->at, to->at);
    visit(s, &to, 1, verdict);

    hc_field_zero(device, from);
    hc_scatter_run(scatter, from->at, to->at);
    hc_messages_settle(scatter->messages);
    hc_stream_wait(device, HC_STREAM_COMPUTE);
    hc_field_destroy(device, &target);
    hc_field_destroy(device, &source);
}

static hc_halo_verdict share(const hc_domain *domain, hc_halo_verdict verdict) {
    int first = verdict.wrong ? domain->rank : INT_MAX;
    hc_allreduce(domain->comm, &first, 1, MPI_INT, MPI_MIN);
    verdict.compared = hc_total_over(domain->comm, verdict.compared);
    verdict.wrong = hc_total_over(domain->comm, verdict.wrong);
    verdict.rank = verdict.wrong ? first : -1;
    if (verdict.wrong)
        hc_broadcast(domain->comm, verdict.failure, sizeof verdict.failure, first);
    return verdict;
}

hc_halo_verdict hc_halo_check(hc_domain *domain, hc_halo *const *plans, int count) {
    hc_halo_verdict verdict = {0};
    for (int n = 0; n < count; n++)
        check_plan(plans[n], &verdict);
    for (hc_scatter *scatter = domain->scatters; scatter; scatter = scatter->next)
        check_scatter(domain, scatter, &verdict);
    return share(domain, verdict);
}

// All types and shapes go in one group, with odd numbers of 4-byte levels among the 8-byte ones.
static void check_mixture(hc_domain domain, hc_halo_path path, int width,
                          hc_halo_verdict *verdict) {
    static const char *const types[TYPES] = {"int32", "int64", "float32", "float64"};
    char names[TYPES * SHAPES][16], name[40];
    hc_field fields[TYPES * SHAPES];
    snprintf(name, sizeof name, "every type on the %s path", hc_halo_path_name(path));
    hc_halo_group group = {name, width, TYPES * SHAPES, {NULL}};
    for (int n = 0; n < group.count; n++) {
        const int dimensions = 2 + n / TYPES;
        snprintf(names[n], sizeof names[n], "%d-D %s", dimensions, types[n % TYPES]);
        fields[n] = (hc_field){.name = names[n],
                               .layout = hc_layout_of(domain.place.nx, domain.place.ny, width),
                               .levels = dimensions > 2 ? 2 : 1,
                               .members = dimensions > 3 ? 2 : 1,
                               .type = (hc_type)(n % TYPES),
                               .space = path == HC_PATH_HOST ? HC_SPACE_HOST : HC_SPACE_DEVICE};
        hc_field_allocate(domain.device, &fields[n]);
        group.field[n] = &fields[n];
    }
    if (path != HC_PATH_HOST)
        domain.path = path;
    hc_halo *plan = hc_halo_create(&domain, &group);
    check_plan(plan, verdict);
    hc_halo_destroy(plan);
    for (int n = 0; n < group.count; n++)
        hc_field_destroy(domain.device, &fields[n]);
}

hc_halo_verdict hc_halo_check_matrix(hc_domain *domain, int width) {
    const bool aware = domain->device->settings.backend == HC_BACKEND_EMULATED &&
                       !hc_obstacle_to_direct_path(domain);
    int allowed[] = {[HC_PATH_HOST] = true,
                     [HC_PATH_STAGED] = domain->path != HC_PATH_HOST,
                     [HC_PATH_DIRECT] = domain->path == HC_PATH_DIRECT || aware};
    hc_allreduce(domain->comm, allowed, 3, MPI_INT, MPI_MIN);
    hc_halo_verdict verdict = {0};
    for (hc_halo_path path = HC_PATH_HOST; path <= HC_PATH_DIRECT; path++)
        if (allowed[path])
            check_mixture(*domain, path, width, &verdict);
    return share(domain, verdict);
}

bool hc_halo_verdict_add(hc_checks *checks, const char *name, hc_halo_verdict verdict) {
    if (verdict.wrong > 0)
        hc_checks_add(checks, name, false, (double)verdict.wrong, 0, "%s", verdict.failure);
    else if (verdict.compared > 0)
        hc_checks_add(checks, name, true, 0, 0, "%lld cells", (long long)verdict.compared);
    else
        hc_checks_skip(checks, name, "one rank between walls exchanges nothing");
    return verdict.wrong == 0;
}
