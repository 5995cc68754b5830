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

// Compiles function(scheme, tile, a) apart for each scheme, with that as a constant. HC_BY_SCHEME
// then calls one of the copies.
#define HC_FOR_SCHEME(name, function, scheme)                                                      \
    HC_APART(name, hc_ocean, tile, a) {                                                            \
        function(scheme, tile, a);                                                                 \
    }

#define HC_FOR_EACH_SCHEME(name, function)                                                         \
    HC_FOR_SCHEME(name##_with_weno5, function, HC_WENO5)                                           \
    HC_FOR_SCHEME(name##_with_upwind3, function, HC_UPWIND3)                                       \
    HC_FOR_SCHEME(name##_with_centered2, function, HC_CENTERED2)

#define HC_BY_SCHEME(scheme, name, tile, a)                                                        \
    ((scheme) == HC_WENO5     ? HC_CALL(name##_with_weno5, tile, a)                                \
     : (scheme) == HC_UPWIND3 ? HC_CALL(name##_with_upwind3, tile, a)                              \
                              : HC_CALL(name##_with_centered2, tile, a))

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

// For the bottom face of level k of a field. Above the surface and below the grid the nearest level
// is repeated, so the differences there are zero. So is the last one within the scheme's reach.
HC_INLINE hc_stencil hc_stencil_down(hc_scheme scheme, const hc_real *q, hc_index plane, int k,
                                     int nz) {
    const int up = hc_imin(hc_scheme_reach(scheme) - 1, k);
    const int down = hc_imin(hc_scheme_reach(scheme), nz - 1 - k);
    const hc_index at[] = {-hc_imin(2, up) * plane, -hc_imin(1, up) * plane,
                           hc_imin(1, down) * plane, hc_imin(2, down) * plane, down * plane};
    return hc_stencil_of(q[at[0]], q[at[1]], q[0], q[at[2]], q[at[3]], q[at[4]]);
}

// What a column keeps of the vertical stencil, for values that are not stored as a field: the
// levels above its own, and those between its own and the lowest.
typedef struct {
    hc_queue_of_levels above, below;
} hc_sliding_stencil;

// Moves the stencil down a level. Call hc_advance_stencil after the phase.
HC_INLINE void hc_slide(hc_scheme scheme, hc_sliding_stencil *s, int pushed, hc_point p,
                        hc_real own, hc_real lowest) {
    const int length = hc_scheme_reach(scheme) - 1;
    if (length > 0) {
        hc_push(&s->above, length, pushed, p, own);
        hc_push(&s->below, length, pushed, p, lowest);
    }
}

HC_INLINE void hc_advance_stencil(hc_sliding_stencil *s) {
    hc_advance_queue(&s->above);
    hc_advance_queue(&s->below);
}

// The stencil of level k's bottom face. It then slides down, as it has done reach - 1 times before
// the top level.
HC_INLINE hc_stencil hc_slide_down(hc_scheme scheme, hc_sliding_stencil *s, int k, hc_point p,
                                   hc_real own, hc_real lowest) {
    const int length = hc_scheme_reach(scheme) - 1, pushed = length + k;
    const hc_real up2 = length > 1 ? hc_queued(&s->above, length, pushed, 0, p) : 0;
    const hc_real up1 = length > 0 ? hc_queued(&s->above, length, pushed, length - 1, p) : 0;
    const hc_real down1 = length > 0 ? hc_queued(&s->below, length, pushed, 0, p) : lowest;
    const hc_real down2 = length > 1 ? hc_queued(&s->below, length, pushed, 1, p) : lowest;
    hc_slide(scheme, s, pushed, p, own, lowest);
    return hc_stencil_of(up2, up1, own, down1, down2, lowest);
}

// Zeroes the differences that touch the floor, for the bottom face of a wet level k.
HC_INLINE hc_stencil hc_stop_at_floor(bool coast, hc_stencil s, int k, hc_real levels) {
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
} hc_parabolas;

// The WENO-Z weights 1 + (tau / beta)^2 (Borges et al. 2008), up to a common factor.
HC_INLINE void hc_weno_weights(const hc_parabolas beta[2], hc_parabolas w[2]) {
    hc_real tau[2];
    HC_BOTH (n)
        tau[n] = beta[n].upwind - beta[n].downwind;
#ifdef HC_SINGLE
    // Products of six indicators would leave a float's range, so divide, and bound the ratios.
    HC_BOTH (n) {
        const hc_real least = HC_R(1e-7) * hc_abs(tau[n]);
        const hc_real r0 = tau[n] / (beta[n].upwind + least),
                      r1 = tau[n] / (beta[n].central + least),
                      r2 = tau[n] / (beta[n].downwind + least);
        w[n].upwind = hc_fma(r0, r0, 1), w[n].central = hc_fma(r1, r1, 1),
        w[n].downwind = hc_fma(r2, r2, 1);
    }
#else
    // Multiplied through by the squares s0 s1 s2 of all three, which saves three divisions.
    hc_real s0[2], s1[2], s2[2], s01[2], s02[2], s12[2], all[2];
    HC_BOTH (n) {
        s0[n] = beta[n].upwind * beta[n].upwind;
        s1[n] = beta[n].central * beta[n].central;
        s2[n] = beta[n].downwind * beta[n].downwind;
    }
    HC_BOTH (n)
        s01[n] = s0[n] * s1[n], s12[n] = s1[n] * s2[n], s02[n] = s0[n] * s2[n], tau[n] *= tau[n];
    HC_BOTH (n)
        all[n] = s01[n] * s2[n];
    HC_BOTH (n) {
        w[n].downwind = hc_fma(tau[n], s01[n], all[n]);
        w[n].upwind = hc_fma(tau[n], s12[n], all[n]);
        w[n].central = hc_fma(tau[n], s02[n], all[n]);
    }
#endif
}

// The differences of a stencil, in the direction of the flow. The third is across the face.
typedef struct {
    hc_real d1, d2, d3, d4;
} hc_upwind_differences;

HC_INLINE hc_upwind_differences hc_from_upwind(hc_stencil s, bool forward) {
    const hc_upwind_differences d = {hc_pick(forward, s.d_behind2, s.d_ahead2),
                                     hc_pick(forward, s.d_behind1, s.d_ahead1), s.d_face,
                                     hc_pick(forward, s.d_ahead1, s.d_behind1)};
    return d;
}

// Adds WENO's correction to the third-order increment d2 + 2 d3, for a pair of faces. Each step
// needs the one before, so the two faces take turns, and one computes while the other waits.
HC_INLINE void hc_add_weno_correction(const hc_upwind_differences d[2], hc_real increment[2]) {
    hc_parabolas curve[2], beta[2], w[2];
    hc_real change[2][2], sum[2], total_weight[2];
    HC_BOTH (n) {
        curve[n].upwind = d[n].d2 - d[n].d1;
        curve[n].central = d[n].d3 - d[n].d2;
        curve[n].downwind = d[n].d4 - d[n].d3;
    }
    HC_BOTH (n) {
        beta[n].upwind = hc_smoothness(curve[n].upwind, hc_twice_plus(d[n].d2, curve[n].upwind));
        beta[n].central = hc_smoothness(curve[n].central, d[n].d3 + d[n].d2);
        beta[n].downwind =
            hc_smoothness(curve[n].downwind, hc_twice_plus(-d[n].d3, curve[n].downwind));
    }
    HC_BOTH (n) {
        change[n][0] = curve[n].upwind - curve[n].central;
        change[n][1] = curve[n].central - curve[n].downwind;
    }
    hc_weno_weights(beta, w);
    HC_BOTH (n)
        w[n].downwind *= 3;
    HC_BOTH (n) {
        sum[n] = hc_fma(w[n].upwind + w[n].upwind, change[n][0], w[n].downwind * change[n][1]);
        total_weight[n] = hc_fma(6, w[n].central, w[n].upwind + w[n].downwind);
    }
    HC_BOTH (n)
        sum[n] /= total_weight[n];
    HC_BOTH (n)
        increment[n] += sum[n];
}

// The values on a pair of faces. The upwind side is chosen first, so a scheme is evaluated once.
HC_INLINE void hc_face_values(hc_scheme scheme, const hc_stencil s[2], const hc_real transport[2],
                              hc_real value[2]) {
    if (scheme == HC_CENTERED2) {
        HC_BOTH (n)
            value[n] = hc_mean(s[n].behind, s[n].ahead);
        return;
    }
    hc_upwind_differences d[2];
    hc_real increment[2], upwind[2];
    HC_BOTH (n) {
        d[n] = hc_from_upwind(s[n], transport[n] > 0);
        upwind[n] = hc_pick(transport[n] > 0, s[n].behind, s[n].ahead);
        increment[n] = hc_twice_plus(d[n].d3, d[n].d2);
    }
    if (scheme == HC_WENO5)
        hc_add_weno_correction(d, increment);
    HC_BOTH (n) {
        const bool forward = transport[n] > 0;
        value[n] = hc_fma(increment[n], hc_pick(forward, HC_R(1.0 / 6), HC_R(-1.0 / 6)), upwind[n]);
    }
}

// in (c_in - c) - out (c_out - c), for the transports through two opposite faces of a cell. This is
// the net flux in, less c times the net transport in. It is exactly zero if all values are equal.
HC_INLINE hc_real hc_convergence(hc_real c, hc_real in, hc_real c_in, hc_real out, hc_real c_out) {
    return hc_fma(in, c_in - c, out * (c - c_out));
}

// Continuity: the transport down through the bottom of a cell, m3/s, from that through its top. All
// levels of a z* column shrink alike. If more leaves a level sideways, the rest enters vertically.
HC_INLINE hc_real hc_vertical_transport(hc_real through_top, hc_real outflow,
                                        hc_real column_divergence, hc_real dz, bool wet_below) {
    return hc_only(wet_below, hc_fma(dz, column_divergence - outflow, through_top));
}
