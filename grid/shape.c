// Positions and spacings on the global grid.
#include "grid/shape.h"

#include "grid/maths.h"

static double radians(double degrees) {
    return degrees * (HC_PI / 180);
}

double hc_shape_x(const hc_shape *shape, double i) {
    if (shape->geometry == HC_SPHERE)
        return shape->west + i * shape->longitudes / shape->nx;
    return i * shape->dx;
}

double hc_shape_y(const hc_shape *shape, double j) {
    if (shape->geometry == HC_SPHERE)
        return shape->south + j * (shape->north - shape->south) / shape->ny;
    return j * shape->dy;
}

double hc_shape_dx(const hc_shape *shape, double j) {
    if (shape->geometry == HC_CARTESIAN)
        return shape->dx;
    const double at_equator = shape->radius * radians(shape->longitudes / shape->nx);
    return at_equator * hc_cos(radians(hc_shape_y(shape, j)));
}

double hc_shape_dy(const hc_shape *shape) {
    if (shape->geometry == HC_CARTESIAN)
        return shape->dy;
    return shape->radius * radians(shape->north - shape->south) / shape->ny;
}

double hc_shape_coriolis(const hc_shape *shape, double j) {
    if (shape->geometry == HC_CARTESIAN)
        return shape->f0 + shape->beta * hc_shape_y(shape, j);
    return 2 * shape->rotation * hc_sin(radians(hc_shape_y(shape, j)));
}

double hc_shape_curvature(const hc_shape *shape, double j) {
    if (shape->geometry == HC_CARTESIAN)
        return 0;
    const double latitude = radians(hc_shape_y(shape, j));
    return hc_sin(latitude) / hc_cos(latitude) / shape->radius;
}

// Level n is 1 + (stretch - 1) (n / (nz - 1))^2 units thick. This sums the first k of them.
static double units_above(const hc_shape *shape, double k) {
    const double last = shape->nz > 1 ? shape->nz - 1 : 1;
    return k + (shape->stretch - 1) * ((k - 1) * k * (2 * k - 1) / 6) / (last * last);
}

// Kernels read one level under the lowest. It is as thick as that one.
static double listed_thickness(const hc_shape *shape, int k) {
    return shape->levels.item[k < shape->nz ? k : shape->nz - 1];
}

void hc_shape_follow_levels(hc_shape *shape) {
    shape->nz = shape->levels.count;
    shape->stretch = 1;
    for (int k = 0; k <= shape->nz; k++)
        shape->listed_top[k + 1] = shape->listed_top[k] + listed_thickness(shape, k);
    shape->depth = shape->listed_top[shape->nz];
}

double hc_shape_top(const hc_shape *shape, int k) {
    if (shape->levels.count)
        return shape->listed_top[k];
    return shape->depth * units_above(shape, k) / units_above(shape, shape->nz);
}

double hc_shape_dz(const hc_shape *shape, int k) {
    if (shape->levels.count)
        return listed_thickness(shape, k);
    const double units = units_above(shape, k + 1) - units_above(shape, k);
    return shape->depth * units / units_above(shape, shape->nz);
}

double hc_shape_centre(const hc_shape *shape, int k) {
    return (hc_shape_top(shape, k) + hc_shape_top(shape, k + 1)) / 2;
}

int hc_shape_wet_levels(const hc_shape *shape, double depth) {
    int wet = 0, dry = shape->nz;
    while (wet < dry) {
        const int k = wet + (dry - wet) / 2;
        if (hc_shape_centre(shape, k) < depth)
            wet = k + 1;
        else
            dry = k;
    }
    return wet;
}

double hc_shape_inverse_spacing_squared(const hc_shape *shape) {
    const double dx = fmin(hc_shape_dx(shape, 0.5), hc_shape_dx(shape, shape->ny - 0.5));
    const double dy = hc_shape_dy(shape);
    return (shape->nx > 1 ? 1 / (dx * dx) : 0) + (shape->ny > 1 ? 1 / (dy * dy) : 0);
}
