// What other programs call the model's fields, and the values that an ocean has.
#include "app/files/initial/internal.h"

#include <string.h>

#define TEMPERATURES                                                                               \
    "sea_water_conservative_temperature sea_water_potential_temperature sea_water_temperature"
#define SALINITIES                                                                                 \
    "sea_water_absolute_salinity sea_water_salinity sea_water_practical_salinity "                 \
    "sea_water_reference_salinity sea_water_preformed_salinity"
#define HEIGHTS                                                                                    \
    "height altitude surface_altitude bedrock_altitude height_above_mean_sea_level "               \
    "height_above_reference_ellipsoid height_above_geopotential_datum"

// The usual names are those of CMIP, NEMO, MOM, MITgcm, POP, ROMS, the World Ocean Atlas and
// Ferret's data sets.
// clang-format off
const hc_quantity hc_quantities[HC_FIELD_COUNT] = {
    [HC_DEPTH] = {"deptho bathymetry bathy bathy_meter elevation topo topography rose",
        "sea_floor_depth_below_geoid sea_floor_depth_below_mean_sea_level sea_floor_depth "
        "sea_floor_depth_below_sea_level sea_floor_depth_below_sea_surface "
        "sea_floor_depth_below_reference_ellipsoid " HEIGHTS,
        .positive = "down", .opposite_names = "elevation topo topography rose " HEIGHTS},
    [HC_ETA] = {"zos ssh sossheig etan",
        "sea_surface_height_above_geoid sea_surface_height_above_mean_sea_level sea_surface_height "
        "sea_surface_height_above_sea_level sea_surface_elevation",
        .positive = "up", .least = -20, .greatest = 20},
    [HC_U] = {"uo uvel vozocrtx water_u", "sea_water_x_velocity eastward_sea_water_velocity",
        .least = -5, .greatest = 5},
    [HC_V] = {"vo vvel vomecrty water_v", "sea_water_y_velocity northward_sea_water_velocity",
        .least = -5, .greatest = 5},
    [HC_W] = {"wo wvel vovecrtz water_w",
        "upward_sea_water_velocity vertical_sea_water_velocity downward_sea_water_velocity",
        .positive = "up", .opposite_word = "downw", .least = -1, .greatest = 1, .optional = true},
    [HC_TEMPERATURE] = {"thetao bigthetao theta temp t ct t_an votemper water_temp", TEMPERATURES,
        .least = -5, .greatest = 45},
    [HC_SALINITY] = {"so salt sal s sa s_an vosaline", SALINITIES, .least = 0, .greatest = 50},
    [HC_TAUX] = {"tauuo tauu tau_x utau sozotaux sustr ocetaux",
        "surface_downward_x_stress surface_downward_eastward_stress "
        "downward_x_stress_at_sea_water_surface",
        .positive = "down", .least = -10, .greatest = 10},
    [HC_TAUY] = {"tauvo tauv tau_y vtau sometauy svstr ocetauy",
        "surface_downward_y_stress surface_downward_northward_stress "
        "downward_y_stress_at_sea_water_surface",
        .positive = "down", .least = -10, .greatest = 10},
    [HC_HEAT_FLUX] = {"hfds sohefldo qt_oce net_heat_surface oceqnet shflux",
        "surface_downward_heat_flux_in_sea_water surface_downward_heat_flux_in_air "
        "surface_upward_heat_flux_in_sea_water surface_upward_heat_flux_in_air",
        .positive = "down", .opposite_word = "upw", .least = -2000, .greatest = 2000,
        .optional = true, .signless_names = "qnet q_net hflux net_heat_flux surface_heat_flux"},

    // Only its own name makes a dataset a target. No standard name says that the sea is drawn to it.
    [HC_TARGET_TEMPERATURE] = {NULL, "sea_surface_temperature " TEMPERATURES,
        .least = -5, .greatest = 45},
    [HC_TARGET_SALINITY] = {NULL, "sea_surface_salinity " SALINITIES, .least = 0, .greatest = 50},
};
// clang-format on

bool hc_is_listed(const char *word, const char *list) {
    for (; list && *list; list += strspn(list, " ")) {
        const size_t length = strcspn(list, " ");
        if (length > 0 && strlen(word) == length && strncasecmp(word, list, length) == 0)
            return true;
        list += length;
    }
    return false;
}
