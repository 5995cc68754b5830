// The equation of state, linear or TEOS-10, and the buoyancy. Host code may use them too.
#pragma once

#include "grid/maths.h"
#include "physics/settings.h"

// c0 + c1 x + c2 x^2 + ..., by Horner's rule.
#define HC_POLY1(x, c0, c1) hc_fma(HC_R(c1), x, HC_R(c0))
#define HC_POLY2(x, c0, ...) hc_fma(HC_POLY1(x, __VA_ARGS__), x, HC_R(c0))
#define HC_POLY3(x, c0, ...) hc_fma(HC_POLY2(x, __VA_ARGS__), x, HC_R(c0))
#define HC_POLY4(x, c0, ...) hc_fma(HC_POLY3(x, __VA_ARGS__), x, HC_R(c0))
#define HC_POLY5(x, c0, ...) hc_fma(HC_POLY4(x, __VA_ARGS__), x, HC_R(c0))
#define HC_POLY6(x, c0, ...) hc_fma(HC_POLY5(x, __VA_ARGS__), x, HC_R(c0))

// What the buoyancy of some water depends on, beside its depth. With TEOS-10 that is its density as
// a cubic in the depth. With the linear density, c[0] is the buoyancy itself.
typedef struct {
    hc_real c[4];
} hc_water;

// In-situ density in kg/m3, from Conservative Temperature and Absolute Salinity: the Boussinesq fit
// to TEOS-10 of Roquet, Madec, McDougall and Barker (2015), Ocean Modelling 90, appendix A.1. Their
// profile r0(depth) is left out, since it pushes no water sideways.
HC_SHARED hc_water hc_teos10_cubic(hc_real temperature, hc_real salinity) {
    const hc_real s = hc_sqrt((salinity + 32) * HC_R(35 / (40 * 35.16504)));
    const hc_real t = temperature * HC_R(1.0 / 40);

    hc_real z0 = HC_R(-0.19083568888);
    z0 = hc_fma(z0, t, HC_POLY1(s, 0.54048723791, 0.48169980163));
    z0 = hc_fma(z0, t, HC_POLY2(s, -8.3627885467, 11.311538584, -5.3563304045));
    z0 = hc_fma(z0, t, HC_POLY3(s, 21.661789529, -33.449108469, 19.717078466, -3.1742946532));
    z0 = hc_fma(
        z0, t,
        HC_POLY4(s, -37.074170417, 61.548258127, -60.362551501, 29.130021253, -5.4723692739));
    z0 = hc_fma(z0, t,
                HC_POLY5(s, 26.010145068, -65.281885265, 81.770425108, -56.888046321, 17.681814114,
                         -1.9193502195));
    z0 = hc_fma(z0, t,
                HC_POLY6(s, 801.89615746, 866.72408165, -1786.4682637, 2037.5295546, -1284.9161071,
                         432.27585684, -60.579916612));

    hc_real z1 = HC_R(0.5592793597);
    z1 = hc_fma(z1, t, HC_POLY1(s, -2.4649669534, -0.55077101279));
    z1 = hc_fma(z1, t, HC_POLY2(s, 6.7080479603, 3.5063081279, -1.8795372996));
    z1 = hc_fma(z1, t, HC_POLY3(s, -13.336301113, -4.4870114575, 5.0042598061, -0.65399043664));
    z1 = hc_fma(
        z1, t, HC_POLY4(s, 19.681925209, -42.549998214, 50.774768218, -30.938076334, 6.6051753097));

    hc_real z2 = HC_R(-1.2419983026);
    z2 = hc_fma(z2, t, HC_POLY1(s, 2.0564311499, -0.21311365518));
    z2 = hc_fma(z2, t, HC_POLY2(s, 2.0660924175, -4.9527603989, 2.5019633244));

    hc_real z3 = HC_R(0.37969820455);
    z3 = hc_fma(z3, t, HC_POLY1(s, -0.023342758797, -0.018507636718));

    const hc_water water = {{z0, z1, z2, z3}};
    return water;
}

// The density at a depth in m.
HC_SHARED hc_real hc_teos10(hc_water water, hc_real depth) {
    const hc_real z = depth * HC_R(1e-4);
    return hc_fma(hc_fma(hc_fma(water.c[3], z, water.c[2]), z, water.c[1]), z, water.c[0]);
}

// The linear buoyancy is g alpha (T - 10) + g beta (35 - S).
HC_SHARED hc_water hc_water_of(hc_density density, const hc_physics *physics, hc_real temperature,
                               hc_real salinity) {
    if (density == HC_DENSITY_TEOS10)
        return hc_teos10_cubic(temperature, salinity);
    const hc_water water = {
        {hc_fma(physics->gravity * physics->haline_contraction, 35 - salinity,
                physics->gravity * physics->thermal_expansion * (temperature - 10))}};
    return water;
}

// The buoyancy b = -g (rho - rho0) / rho0, in m/s2.
HC_SHARED hc_real hc_buoyancy_at(hc_density density, const hc_physics *physics, hc_water water,
                                 hc_real depth) {
    if (density == HC_DENSITY_TEOS10)
        return physics->gravity / physics->rho0 * (physics->rho0 - hc_teos10(water, depth));
    return water.c[0];
}

HC_SHARED hc_real hc_buoyancy(hc_density density, const hc_physics *physics, hc_real temperature,
                              hc_real salinity, hc_real depth) {
    return hc_buoyancy_at(density, physics, hc_water_of(density, physics, temperature, salinity),
                          depth);
}

// Calls function(density, ...) with `density` as a constant, so that its loop has no test of it.
#define HC_BY_DENSITY(density, function, ...)                                                      \
    ((density) == HC_DENSITY_TEOS10 ? function(HC_DENSITY_TEOS10, __VA_ARGS__)                     \
                                    : function(HC_DENSITY_LINEAR, __VA_ARGS__))
