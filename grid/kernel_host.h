// The part of the kernel vocabulary that the CPU and the emulated device share.
#pragma once

typedef ptrdiff_t hc_index;

// Clang 14 moves loads out of a static function before it inlines that. They then lose the hint of
// their loop, which stays scalar.
#if defined(__clang__) && __clang_major__ < 15
#define HC_INLINE extern inline __attribute__((gnu_inline, always_inline))
#else
#define HC_INLINE HC_SHARED
#endif

#define HC_PRIVATE_IN_REGISTER 0

#ifdef __clang__
#define HC_UNROLL _Pragma("clang loop unroll(full)")
#else
#define HC_UNROLL _Pragma("GCC unroll 6")
#endif
#define HC_UNROLLED(n, count) HC_UNROLL for (int n = 0; (n) < (count); (n)++)

// Copying the arguments tells the compiler that no store to a field can change them. Setting `x`
// and `prefetch_count` to the values they already have lets it drop their tests from the loops.
#define HC_HOST_FUNCTION(entry, body, args, tile, a, its_threads)                                  \
    HC_INLINE void body(hc_tile tile, const args *(a));                                            \
    entry(const hc_tile *given_tile, const void *given_args) {                                     \
        const args copy = *(const args *)given_args;                                               \
        hc_tile plain = *given_tile;                                                               \
        plain.x = plain.box.x;                                                                     \
        plain.prefetch_count = 0;                                                                  \
        plain.threads = its_threads;                                                               \
        body(plain, &copy);                                                                        \
    }                                                                                              \
    HC_INLINE void body(hc_tile tile, const args *(a))

#define HC_DEFINE_KERNEL(name, tile, a, threads, blocks, copy_for_full)                            \
    HC_HOST_FUNCTION(void HC_ENTRY(name), name##_body, name##_args, tile, a, threads)

// GCC keeps fewer vectors in registers if a function is very large.
#define HC_APART(name, args, tile, a)                                                              \
    HC_HOST_FUNCTION(static __attribute__((noinline, unused)) void name, name##_body, args, tile,  \
                     a, given_tile->threads)
#define HC_CALL(name, tile, a) name(&(tile), a)

#define HC_HIDE(index) ((void)0)

#define HC_TALLY(name, count) hc_word name[count]

HC_INLINE void hc_tally_clear(hc_word *tally, int count) {
    for (int n = 0; n < count; n++)
        tally[n] = 0;
}

HC_INLINE void hc_tally_add(hc_word *word, hc_word value) {
    *word += value;
}

// NOLINTBEGIN(readability-non-const-parameter): the atomic built-ins write through these
HC_INLINE void hc_tally_flush(hc_word *total, const hc_word *tally, int count) {
    for (int n = 0; n < count; n++)
        if (tally[n])
            __atomic_fetch_add(&total[n], tally[n], __ATOMIC_RELAXED);
}

HC_INLINE void hc_atomic_max(hc_word *word, hc_word value) {
    hc_word seen = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED))
        continue;
}
// NOLINTEND(readability-non-const-parameter)
