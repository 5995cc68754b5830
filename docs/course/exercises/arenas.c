// Lesson 5: this arena is malloc and free by another name. Let no step register memory.
#include "docs/course/course.h"

hc_arena *message_arena(hc_arena_source source, const size_t bytes[3]) {
    (void)bytes;
    const hc_arena_settings settings = {.initial = 0, .hunk = 0, .release = 0};
    return hc_arena_create("messages", settings, source);
}
