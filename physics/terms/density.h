// The density of sea water: linear, or the TEOS-10 polynomial. Host code may use it too.
#pragma once

#include "grid/maths.h"
#include "physics/settings.h"

// c0 + c1 x + c2 x^2 + ..., by Horner's rule.
HC_SHARED hc_real hc_poly1(hc_real x, double c0, double c1) {
    return hc_fma(HC_R(c1), x, HC_R(c0));
}

HC_SHARED hc_real hc_poly2(hc_real x, double c0, double c1, double c2) {
    return hc_fma(hc_poly1(x, c1, c2), x, HC_R(c0));
}

HC_SHARED hc_real hc_poly3(hc_real x, double c0, double c1, double c2, double c3) {
    return hc_fma(hc_poly2(x, c1, c2, c3), x, HC_R(c0));
}

HC_SHARED hc_real hc_poly4(hc_real x, double c0, double c1, double c2, double c3, double c4) {
    return hc_fma(hc_poly3(x, c1, c2, c3, c4), x, HC_R(c0));
}

HC_SHARED hc_real hc_poly5(hc_real x, double c0, double c1, double c2, double c3, double c4,
                           double c5) {
    return hc_fma(hc_poly4(x, c1, c2, c3, c4, c5), x, HC_R(c0));
}

HC_SHARED hc_real hc_poly6(hc_real x, double c0, double c1, double c2, double c3, double c4,
                           double c5, double c6) {
    return hc_fma(hc_poly5(x, c1, c2, c3, c4, c5, c6), x, HC_R(c0));
}

// In-situ density in kg/m3, from Conservative Temperature, Absolute Salinity and depth in m: the
// Boussinesq fit to TEOS-10 of Roquet, Madec, McDougall and Barker (2015), Ocean Modelling 90,
// appendix A.1. Their profile r0(depth) is left out, since it pushes no water sideways.
HC_SHARED hc_real hc_teos10(hc_real temperature, hc_real salinity, hc_real depth) {
    const hc_real s = hc_sqrt((salinity + 32) * HC_R(35 / (40 * 35.16504)));
    const hc_real t = temperature * HC_R(1.0 / 40), z = depth * HC_R(1e-4);

    hc_real z0 = HC_R(-0.19083568888);
    z0 = hc_fma(z0, t, hc_poly1(s, 0.54048723791, 0.48169980163));
    z0 = hc_fma(z0, t, hc_poly2(s, -8.3627885467, 11.311538584, -5.3563304045));
    z0 = hc_fma(z0, t, hc_poly3(s, 21.661789529, -33.449108469, 19.717078466, -3.1742946532));
    z0 = hc_fma(
        z0, t,
        hc_poly4(s, -37.074170417, 61.548258127, -60.362551501, 29.130021253, -5.4723692739));
    z0 = hc_fma(z0, t,
                hc_poly5(s, 26.010145068, -65.281885265, 81.770425108, -56.888046321, 17.681814114,
                         -1.9193502195));
    z0 = hc_fma(z0, t,
                hc_poly6(s, 801.89615746, 866.72408165, -1786.4682637, 2037.5295546, -1284.9161071,
                         432.27585684, -60.579916612));

    hc_real z1 = HC_R(0.5592793597);
    z1 = hc_fma(z1, t, hc_poly1(s, -2.4649669534, -0.55077101279));
    z1 = hc_fma(z1, t, hc_poly2(s, 6.7080479603, 3.5063081279, -1.8795372996));
    z1 = hc_fma(z1, t, hc_poly3(s, -13.336301113, -4.4870114575, 5.0042598061, -0.65399043664));
    z1 = hc_fma(
        z1, t, hc_poly4(s, 19.681925209, -42.549998214, 50.774768218, -30.938076334, 6.6051753097));

    hc_real z2 = HC_R(-1.2419983026);
    z2 = hc_fma(z2, t, hc_poly1(s, 2.0564311499, -0.21311365518));
    z2 = hc_fma(z2, t, hc_poly2(s, 2.0660924175, -4.9527603989, 2.5019633244));

    hc_real z3 = HC_R(0.37969820455);
    z3 = hc_fma(z3, t, hc_poly1(s, -0.023342758797, -0.018507636718));

    return hc_fma(hc_fma(hc_fma(z3, z, z2), z, z1), z, z0);
}

// The excess weight g (rho - rho0) / rho0, m/s2. `density` repeats the choice in `physics`, so that
// a loop can make it a constant.
HC_SHARED hc_real hc_weight(hc_density density, const hc_physics *physics, hc_real temperature,
                            hc_real salinity, hc_real depth) {
    if (density == HC_DENSITY_TEOS10)
        return physics->gravity / physics->rho0 *
               (hc_teos10(temperature, salinity, depth) - physics->rho0);
    return hc_fma(physics->gravity * physics->haline_contraction, salinity - 35,
                  physics->gravity * physics->thermal_expansion * (10 - temperature));
}
