// Counts the heap and mmap calls that the program's own code makes, and prints the count at exit.
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-*,performance-no-int-to-ptr)
void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t bytes);

static uintptr_t code_start, code_bytes;
static _Atomic long allocations;

// The program comes first in the list of loaded objects.
static int find_code(struct dl_phdr_info *program, size_t size, void *context) {
    (void)size, (void)context;
    for (int n = 0; n < program->dlpi_phnum; n++)
        if (program->dlpi_phdr[n].p_type == PT_LOAD && program->dlpi_phdr[n].p_flags & PF_X) {
            code_start = program->dlpi_addr + program->dlpi_phdr[n].p_vaddr;
            code_bytes = program->dlpi_phdr[n].p_memsz;
        }
    return 1;
}

__attribute__((constructor)) static void start(void) {
    dl_iterate_phdr(find_code, NULL);
}

__attribute__((destructor)) static void finish(void) {
    fprintf(stderr, "allocations: %ld\n", allocations);
}

#define COUNT() (allocations += (uintptr_t)__builtin_return_address(0) - code_start < code_bytes)

void *malloc(size_t bytes) {
    COUNT();
    return __libc_malloc(bytes);
}

void *calloc(size_t count, size_t size) {
    COUNT();
    return __libc_calloc(count, size);
}

void *realloc(void *old, size_t bytes) {
    COUNT();
    return __libc_realloc(old, bytes);
}

void *mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset) {
    COUNT();
    return (void *)syscall(SYS_mmap, address, bytes, protection, flags, file, offset);
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-*,performance-no-int-to-ptr)
