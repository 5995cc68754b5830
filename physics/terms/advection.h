// Advection: the flux of q through a face is the transport times a face value. With cells 1, 2 and
// 3 in the direction of the flow, and the face between 2 and 3, that value is
//
//     centered2   (q2 + q3) / 2
//     upwind3     q2 + ((q2 - q1) + 2 (q3 - q2)) / 6
//     weno5       a weighted mean of three such parabolas, which favours the smooth ones
//
// Schemes are written in differences between neighbours. A difference across land is zero, which
// lowers the order near a coast and keeps a uniform field exactly uniform.
#pragma once

#include "physics/terms/stencil.h"

// Calls function(coast, scheme, ...) with `coast` and `scheme` as constants.
#define HC_BY_SCHEME(coast, scheme, function, ...)                                                 \
    ((scheme) == HC_WENO5     ? HC_BY_FLAG(coast, function, HC_WENO5, __VA_ARGS__)                 \
     : (scheme) == HC_UPWIND3 ? HC_BY_FLAG(coast, function, HC_UPWIND3, __VA_ARGS__)               \
                              : HC_BY_FLAG(coast, function, HC_CENTERED2, __VA_ARGS__))

// The values on each side of a face, and the differences across it and its neighbouring faces.
typedef struct {
    hc_real behind, ahead;
    hc_real d_behind2, d_behind1, d_face, d_ahead1, d_ahead2;
} hc_stencil;

HC_INLINE hc_stencil hc_stencil_of(hc_real q0, hc_real q1, hc_real q2, hc_real q3, hc_real q4,
                                   hc_real q5) {
    const hc_stencil s = {q2, q3, q1 - q0, q2 - q1, q3 - q2, q4 - q3, q5 - q4};
    return s;
}

// q[n * stride], for the n-th cell ahead of the face, if the scheme reaches that far.
HC_INLINE hc_real hc_within_reach(hc_scheme scheme, const hc_real *q, int n, ptrdiff_t stride) {
    return n >= -hc_scheme_reach(scheme) && n < hc_scheme_reach(scheme) ? q[n * stride] : 0;
}

// For the face between q[-stride] and q[0].
HC_INLINE hc_stencil hc_stencil_along(hc_scheme scheme, const hc_real *q, ptrdiff_t stride) {
    return hc_stencil_of(
        hc_within_reach(scheme, q, -3, stride), hc_within_reach(scheme, q, -2, stride), q[-stride],
        q[0], hc_within_reach(scheme, q, 1, stride), hc_within_reach(scheme, q, 2, stride));
}

// Zeroes the differences that touch land at level k, and all that lie beyond those.
HC_INLINE hc_stencil hc_stop_at_coast(hc_scheme scheme, bool coast, hc_stencil s, int k,
                                      const hc_real *levels, ptrdiff_t stride) {
    const hc_real behind1 = hc_min(levels[-stride], hc_within_reach(scheme, levels, -2, stride));
    const hc_real behind2 = hc_min(behind1, hc_within_reach(scheme, levels, -3, stride));
    const hc_real ahead1 = hc_min(levels[0], hc_within_reach(scheme, levels, 1, stride));
    const hc_real ahead2 = hc_min(ahead1, hc_within_reach(scheme, levels, 2, stride));
    s.d_behind2 = hc_only(hc_wet(coast, k, behind2), s.d_behind2);
    s.d_behind1 = hc_only(hc_wet(coast, k, behind1), s.d_behind1);
    s.d_face = hc_only(hc_wet(coast, k, hc_min(levels[-stride], levels[0])), s.d_face);
    s.d_ahead1 = hc_only(hc_wet(coast, k, ahead1), s.d_ahead1);
    s.d_ahead2 = hc_only(hc_wet(coast, k, ahead2), s.d_ahead2);
    return s;
}

// The six levels round the bottom face of level k, from the top down. Above the surface and below
// the grid the nearest level is repeated, so the differences there are zero.
typedef struct {
    const hc_real *up2, *up1, *own, *down1, *down2, *down3;
} hc_window;

// The window on an array that keeps level n at q + (n % slots) * plane.
HC_INLINE hc_window hc_window_at(hc_scheme scheme, const hc_real *q, ptrdiff_t plane, int slots,
                                 int k, int nz) {
    const int top = hc_imax(k + 1 - hc_scheme_reach(scheme), 0);
    const int bottom = hc_imin(k + hc_scheme_reach(scheme), nz - 1);
    const hc_window window = {q + hc_imax(k - 2, top) % slots * plane,
                              q + hc_imax(k - 1, top) % slots * plane,
                              q + k % slots * plane,
                              q + hc_imin(k + 1, bottom) % slots * plane,
                              q + hc_imin(k + 2, bottom) % slots * plane,
                              q + hc_imin(k + 3, bottom) % slots * plane};
    return window;
}

// For the bottom face of a wet level k, at index `at` of each level.
HC_INLINE hc_stencil hc_stencil_down(bool coast, const hc_window *q, ptrdiff_t at, int k,
                                     hc_real levels) {
    hc_stencil s =
        hc_stencil_of(q->up2[at], q->up1[at], q->own[at], q->down1[at], q->down2[at], q->down3[at]);
    s.d_face = hc_only(hc_wet(coast, k + 1, levels), s.d_face);
    s.d_ahead1 = hc_only(hc_wet(coast, k + 2, levels), s.d_ahead1);
    s.d_ahead2 = hc_only(hc_wet(coast, k + 3, levels), s.d_ahead2);
    return s;
}

// 4 beta, the smoothness indicator of a three-cell parabola (Jiang and Shu 1996), kept above zero.
HC_INLINE hc_real hc_smoothness(hc_real curve, hc_real slope) {
    return hc_fma(HC_R(13.0 / 3) * curve, curve, hc_fma(slope, slope, HC_R(4e-20)));
}

typedef struct {
    hc_real upwind, central, downwind;
} hc_weights;

// The WENO-Z weights 1 + (tau / beta)^2 (Borges et al. 2008), up to a common factor.
HC_INLINE hc_weights hc_weno_weights(hc_real b0, hc_real b1, hc_real b2) {
#ifdef HC_SINGLE
    // Products of six indicators would leave a float's range, so divide, and bound the ratios.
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

// What WENO adds to the third-order d2 + 2 d3, from four differences in the direction of the flow.
HC_INLINE hc_real hc_weno_correction(hc_real d1, hc_real d2, hc_real d3, hc_real d4) {
    const hc_real curve0 = d2 - d1, curve1 = d3 - d2, curve2 = d4 - d3;
    const hc_weights w = hc_weno_weights(hc_smoothness(curve0, hc_fma(2, d2, curve0)),
                                         hc_smoothness(curve1, d3 + d2),
                                         hc_smoothness(curve2, hc_fma(-2, d3, curve2)));
    const hc_real upwind = w.upwind + w.upwind, downwind = 3 * w.downwind;
    return hc_fma(upwind, curve0 - curve1, downwind * (curve1 - curve2)) /
           hc_fma(6, w.central, w.upwind + downwind);
}

// The upwind side is chosen first, so that the scheme is evaluated once.
HC_INLINE hc_real hc_face_value(hc_scheme scheme, hc_stencil s, hc_real transport) {
    if (scheme == HC_CENTERED2)
        return hc_mean(s.behind, s.ahead);
    const bool forward = transport > 0;
    const hc_real d_upwind = hc_pick(forward, s.d_behind1, s.d_ahead1);
    hc_real increment = hc_fma(2, s.d_face, d_upwind);
    if (scheme == HC_WENO5)
        increment += hc_weno_correction(hc_pick(forward, s.d_behind2, s.d_ahead2), d_upwind,
                                        s.d_face, hc_pick(forward, s.d_ahead1, s.d_behind1));
    return hc_fma(increment, hc_pick(forward, HC_R(1.0 / 6), HC_R(-1.0 / 6)),
                  hc_pick(forward, s.behind, s.ahead));
}

// Continuity: the transport down through the bottom of a cell, m3/s, from that through its top. All
// levels of a z* column shrink alike. If more leaves a level sideways, the rest enters vertically.
HC_INLINE hc_real hc_vertical_transport(hc_real through_top, hc_real outflow,
                                        hc_real column_divergence, hc_real dz, bool wet_below) {
    return hc_only(wet_below, hc_fma(dz, column_divergence - outflow, through_top));
}
