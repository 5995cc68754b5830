// The arena keeps one hunk that fits the most bytes in use at once. One early send registers it.
#include "docs/course/course.h"

static size_t two_blocks(size_t bytes) {
    return 2 * ((bytes + HC_ALIGNMENT - 1) / HC_ALIGNMENT * HC_ALIGNMENT);
}

hc_arena *message_arena(hc_arena_source source, const size_t bytes[3]) {
    const size_t pair = two_blocks(bytes[0]) + two_blocks(bytes[1]), last = two_blocks(bytes[2]);
    const hc_arena_settings settings = {.initial = (int64_t)(pair > last ? pair : last),
                                        .release = INT64_MAX};
    hc_arena *arena = hc_arena_create("messages", settings, source);
    void *block = hc_arena_take(arena, 1);
    send_block(block);
    hc_arena_give_back(arena, block);
    return arena;
}
