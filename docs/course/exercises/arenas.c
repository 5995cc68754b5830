// Lesson 5: this arena behaves like malloc and free. Change it so that no step registers memory.
#include "docs/course/course.h"

hc_arena *message_arena(hc_arena_source source, const size_t bytes[3]) {
    (void)bytes;
    const hc_arena_settings settings = {.initial = 0, .hunk = 0, .release = 0};
    return hc_arena_create("messages", settings, source);
}
