// What the files of the stand-in share.
#pragma once

#include "memory/arena.h"
#include "memory/emulated.h"
#include "memory/error.h"
#include "verify/tests/stand_in/log.h"
#include "verify/tests/stand_in/runtime.h"

typedef API(Error_t) status;

enum { MOST_DEVICES = 16 };

// devices.c

// Whether the environment variable has this value. Any value outside `choices`, which are
// separated by spaces and begin with the default, is fatal.
bool stand_in_setting_is(const char *variable, const char *choices, const char *value);
bool stand_in_fault_is(const char *fault);

// The same for a whole number from 0 to `most`.
double stand_in_number(const char *variable, double usual, double most);

int stand_in_device(void);          // the current one
size_t stand_in_device_bytes(void); // of each

// Keeps a failure for GetLastError, and returns it.
status stand_in_result(status result);

// From now on every call fails with this error. The reason goes to standard error.
void stand_in_break(status error, const char *format, ...) HC_PRINTF(2, 3);
bool stand_in_is_broken(void);

// The error that a call on the current device must return at once, if any.
status stand_in_context(void);

#define RETURN_IF(condition, error)                                                                \
    do {                                                                                           \
        if (condition)                                                                             \
            return stand_in_result(error);                                                         \
    } while (0)

#define RETURN_ON_FAILURE(call)                                                                    \
    do {                                                                                           \
        const status failure = (call);                                                             \
        RETURN_IF(failure != API(Success), failure);                                               \
    } while (0)

// streams.c

// Queues work, unless the stream is not one of the current device.
status stand_in_enqueue(API(Stream_t) stream, const char *name, void (*run)(const void *payload),
                        const void *payload, size_t bytes);

extern bool stand_in_in_host_function;

// memory.c

typedef enum { PAGEABLE, PINNED, ON_DEVICE } memory_kind;

typedef struct region {
    struct region *next;
    char *start;
    size_t bytes;
    memory_kind kind;
    int device;      // of device memory
    bool registered; // pinned memory that the runtime did not allocate
} region;

// The allocation that holds this address, or NULL if it is pageable memory.
const region *stand_in_region_at(const void *address);

static inline bool lies_within(const void *address, size_t bytes, const void *start, size_t room) {
    return bytes <= room && (uintptr_t)address - (uintptr_t)start <= room - bytes;
}
