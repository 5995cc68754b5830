// The value that a flow carries through a face, by each advection scheme.
//
// Schemes are written in differences between neighbours. A difference across land is zero, which
// lowers the order near a coast by itself and keeps a uniform field exactly uniform.
#pragma once

#include "physics/settings.h"
#include "physics/terms/stencil.h"

// Calls function(scheme, coast, ...) with the first two constants.
#define HC_BY_SCHEME(scheme, coast, function, ...)                                                 \
    ((scheme) == HC_WENO5     ? HC_BY_SCHEME_(HC_WENO5, coast, function, __VA_ARGS__)              \
     : (scheme) == HC_UPWIND3 ? HC_BY_SCHEME_(HC_UPWIND3, coast, function, __VA_ARGS__)            \
                              : HC_BY_SCHEME_(HC_CENTERED2, coast, function, __VA_ARGS__))
#define HC_BY_SCHEME_(scheme, coast, function, ...)                                                \
    ((coast) ? function(scheme, true, __VA_ARGS__) : function(scheme, false, __VA_ARGS__))

// The cells on each side of a face, and the differences across it and two faces either way.
typedef struct {
    hc_real behind, ahead;
    hc_real back2, back1, here, on1, on2;
} hc_stencil;

HC_INLINE hc_stencil hc_stencil_of(hc_real q0, hc_real q1, hc_real q2, hc_real q3, hc_real q4,
                                   hc_real q5) {
    const hc_stencil s = {q2, q3, q1 - q0, q2 - q1, q3 - q2, q4 - q3, q5 - q4};
    return s;
}

// q[n * step], for the n-th cell ahead of the face, if the scheme reaches that far.
HC_INLINE hc_real hc_within_reach(hc_scheme scheme, const hc_real *q, int n, ptrdiff_t step) {
    return n >= -hc_scheme_reach(scheme) && n < hc_scheme_reach(scheme) ? q[n * step] : 0;
}

// For the face between q[-step] and q[0].
HC_INLINE hc_stencil hc_stencil_along(hc_scheme scheme, const hc_real *q, ptrdiff_t step) {
    return hc_stencil_of(hc_within_reach(scheme, q, -3, step), hc_within_reach(scheme, q, -2, step),
                         q[-step], q[0], hc_within_reach(scheme, q, 1, step),
                         hc_within_reach(scheme, q, 2, step));
}

// Zeroes the differences that touch land at level k, and all that lie beyond those.
HC_INLINE hc_stencil hc_stop_at_coast(hc_scheme scheme, bool coast, hc_stencil s, int k,
                                      const hc_real *levels, ptrdiff_t step) {
    const hc_real back1 = hc_min(levels[-step], hc_within_reach(scheme, levels, -2, step));
    const hc_real back2 = hc_min(back1, hc_within_reach(scheme, levels, -3, step));
    const hc_real on1 = hc_min(levels[0], hc_within_reach(scheme, levels, 1, step));
    const hc_real on2 = hc_min(on1, hc_within_reach(scheme, levels, 2, step));
    s.back2 = hc_only(hc_wet(coast, k, back2), s.back2);
    s.back1 = hc_only(hc_wet(coast, k, back1), s.back1);
    s.here = hc_only(hc_wet(coast, k, hc_min(levels[-step], levels[0])), s.here);
    s.on1 = hc_only(hc_wet(coast, k, on1), s.on1);
    s.on2 = hc_only(hc_wet(coast, k, on2), s.on2);
    return s;
}

// The six levels round the bottom face of one, from the top down. The highest level stands in for
// those above the surface and the lowest for those below the grid, so their differences vanish.
typedef struct {
    const hc_real *up2, *up1, *own, *down1, *down2, *down3;
} hc_levels;

// The levels of an array that keeps level n at q + (n % slots) * plane.
HC_INLINE hc_levels hc_levels_round(hc_scheme scheme, const hc_real *q, ptrdiff_t plane, int slots,
                                    int k, int nz) {
    const int top = hc_imax(k + 1 - hc_scheme_reach(scheme), 0);
    const int bottom = hc_imin(k + hc_scheme_reach(scheme), nz - 1);
    const hc_levels levels = {q + hc_imax(k - 2, top) % slots * plane,
                              q + hc_imax(k - 1, top) % slots * plane,
                              q + k % slots * plane,
                              q + hc_imin(k + 1, bottom) % slots * plane,
                              q + hc_imin(k + 2, bottom) % slots * plane,
                              q + hc_imin(k + 3, bottom) % slots * plane};
    return levels;
}

// For the bottom face of a wet level k, at index `at` of each level.
HC_INLINE hc_stencil hc_stencil_down(bool coast, const hc_levels *q, ptrdiff_t at, int k,
                                     hc_real levels) {
    hc_stencil s =
        hc_stencil_of(q->up2[at], q->up1[at], q->own[at], q->down1[at], q->down2[at], q->down3[at]);
    s.here = hc_only(hc_wet(coast, k + 1, levels), s.here);
    s.on1 = hc_only(hc_wet(coast, k + 2, levels), s.on1);
    s.on2 = hc_only(hc_wet(coast, k + 3, levels), s.on2);
    return s;
}

// Four times the roughness of one three-cell parabola (Jiang and Shu 1996), kept above zero.
HC_INLINE hc_real hc_roughness(hc_real curve, hc_real slope) {
    return hc_fma(HC_R(13.0 / 3) * curve, curve, hc_fma(slope, slope, HC_R(4e-20)));
}

typedef struct {
    hc_real far, middle, near;
} hc_weights;

// The WENO-Z weights 1 + (tau / b)^2 of three parabolas (Borges et al. 2008), up to a common
// factor.
HC_INLINE hc_weights hc_weno_weights(hc_real b0, hc_real b1, hc_real b2) {
#ifdef HC_SINGLE
    // Products of six roughnesses would leave a float's range, so divide, and bound the ratios.
    const hc_real tau = b0 - b2, least = HC_R(1e-7) * hc_abs(tau);
    const hc_real r0 = tau / (b0 + least), r1 = tau / (b1 + least), r2 = tau / (b2 + least);
    const hc_weights w = {hc_fma(r0, r0, 1), hc_fma(r1, r1, 1), hc_fma(r2, r2, 1)};
#else
    // Multiplied through by (b0 b1 b2)^2, which saves three divisions.
    const hc_real tau2 = (b0 - b2) * (b0 - b2), s0 = b0 * b0, s1 = b1 * b1, s2 = b2 * b2;
    const hc_real all = s0 * s1 * s2;
    const hc_weights w = {hc_fma(tau2, s1 * s2, all), hc_fma(tau2, s0 * s2, all),
                          hc_fma(tau2, s0 * s1, all)};
#endif
    return w;
}

// What WENO adds to the third-order rise d2 + 2 d3, from four differences in the flow's direction.
HC_INLINE hc_real hc_weno_correction(hc_real d1, hc_real d2, hc_real d3, hc_real d4) {
    const hc_real curve0 = d2 - d1, curve1 = d3 - d2, curve2 = d4 - d3;
    const hc_weights w =
        hc_weno_weights(hc_roughness(curve0, hc_fma(2, d2, curve0)), hc_roughness(curve1, d3 + d2),
                        hc_roughness(curve2, hc_fma(-2, d3, curve2)));
    const hc_real far = w.far + w.far, near = 3 * w.near;
    return hc_fma(far, curve0 - curve1, near * (curve1 - curve2)) /
           hc_fma(6, w.middle, w.far + near);
}

// The upwind side is chosen first, so that the scheme is evaluated once.
HC_INLINE hc_real hc_face_value(hc_scheme scheme, hc_stencil s, hc_real transport) {
    if (scheme == HC_CENTERED2)
        return hc_mean(s.behind, s.ahead);
    const bool forward = transport > 0;
    const hc_real upstream = hc_pick(forward, s.back1, s.on1);
    hc_real rise = hc_fma(2, s.here, upstream);
    if (scheme == HC_WENO5)
        rise += hc_weno_correction(hc_pick(forward, s.back2, s.on2), upstream, s.here,
                                   hc_pick(forward, s.on1, s.back1));
    return hc_fma(rise, hc_pick(forward, HC_R(1.0 / 6), HC_R(-1.0 / 6)),
                  hc_pick(forward, s.behind, s.ahead));
}

// The volume that sinks through the bottom of a level, m3/s, by continuity from that through its
// top.
HC_INLINE hc_real hc_sinking(hc_real from_above, hc_real outflow, hc_real drain, hc_real dz,
                             bool open_below) {
    return hc_only(open_below, hc_fma(dz, drain - outflow, from_above));
}
