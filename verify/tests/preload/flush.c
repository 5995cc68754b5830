// Flushes denormals from the start, as a library linked with -ffast-math does.
__attribute__((constructor)) static void flush_denormals(void) {
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#endif
}
