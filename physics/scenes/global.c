// An idealised world ocean: two basins between two continents, open all the way round in the south.
#include "physics/scene.h"

#include "grid/maths.h"

// Land is what lies within `radius` of a line between two places. All in degrees east and north.
typedef struct {
    double east0, north0, east1, north1, radius;
} landmass;

// clang-format off
static const landmass continents[] = {
    // The western continent, from north to south.
    {40, 62, 70, 44, 20}, {70, 40, 88, 5, 6}, {104, -10, 108, -12, 12}, {98, -8, 92, -38, 9},
    // The eastern one, and the land that closes the wide basin in the west.
    {195, 52, 300, 56, 20}, {215, 32, 285, 30, 11}, {175, 12, 192, 14, 15}, {200, 0, 202, -22, 12},
    {285, 20, 300, -8, 4}, {305, -25, 322, -26, 10},
    // The polar coasts.
    {300, 68, 400, 68, 8}, {0, -74, 360, -74, 7},
};
// clang-format on

static const landmass ridges[] = {
    {140, 55, 150, -50, 7}, // down the middle of the narrow basin
    {30, -10, 20, -60, 8},
    {95, -48, 100, -70, 8}, // across the gap, where it holds the circumpolar current back
    {250, -30, 260, -65, 8},
};

// Degrees from the edge of the nearest shape; negative inside one.
static double distance(const landmass *shapes, int count, double east, double north) {
    double least = 360;
    for (const landmass *s = shapes; s < shapes + count; s++) {
        const double dx = s->east1 - s->east0, dy = s->north1 - s->north0;
        const double turns = round((east - s->east0 - dx / 2) / 360);
        const double x = east - 360 * turns - s->east0, y = north - s->north0;
        const double along = fmax(0, fmin(1, (x * dx + y * dy) / (dx * dx + dy * dy)));
        const double square = hc_square(x - along * dx) + hc_square(y - along * dy);
        least = fmin(least, (double)hc_sqrt((hc_real)square) - s->radius);
    }
    return least;
}

// As a share of the full depth: a slope off each coast, and ridges two fifths high.
static double sea_floor(double east, double north) {
    const double offshore =
        distance(continents, sizeof continents / sizeof *continents, east, north);
    const double off_ridge = distance(ridges, sizeof ridges / sizeof *ridges, east, north);
    if (offshore <= 0)
        return 0;
    return fmin(0.25 + 0.25 * offshore, 1 + 0.055 * fmin(off_ridge, 0));
}

static double bell(double north, double centre, double width) {
    return hc_exp(-hc_square((north - centre) / width));
}

// Trades, and westerlies that are strongest over the gap.
static double wind(double north) {
    return bell(north, -50, 12) + 0.65 * bell(north, 45, 12) - 0.45 * bell(north, -16, 11) -
           0.45 * bell(north, 16, 11);
}

// A thin warm layer in the tropics, over a thermocline that is flat between the subpolar fronts. So
// it is the wind that shapes the gyres.
static double temperature(double north, double depth) {
    const double equatorward = (1 - hc_tanh((fabs(north) - 54) / 9)) / 2;
    return 2 + 12 * equatorward * hc_exp(-depth / 600) +
           13 * bell(north, 0, 35) * hc_exp(-depth / 100);
}

static double salinity(double north, double depth) {
    return 34.7 + bell(fabs(north), 22, 16) * hc_exp(-depth / 100);
}

double hc_global_formula(const hc_relative_point *at, hc_field_id quantity) {
    const hc_shape *shape = at->shape;
    const double east = 360 * at->x;
    const double north =
        shape->geometry == HC_SPHERE ? hc_shape_y(shape, at->y * shape->ny) : 140 * (at->y - 0.5);
    switch (quantity) {
    case HC_DEPTH:
        return shape->depth * sea_floor(east, north);
    case HC_TAUX:
        return at->settings->scene.wind * wind(north);
    case HC_TARGET_TEMPERATURE:
        return temperature(north, 0);
    case HC_TEMPERATURE:
        return temperature(north, at->depth);
    case HC_TARGET_SALINITY:
        return salinity(north, 0);
    case HC_SALINITY:
        return salinity(north, at->depth);
    default:
        return hc_scene_default(shape, quantity);
    }
}
