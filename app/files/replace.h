// Replacing a file only when its successor is whole, and finding out early whether that can work.
// Nothing here is collective: one rank calls, and shares the outcome with hc_agree.
#pragma once

#include "memory/error.h"

#include <stdint.h>

enum { HC_PATH_BYTES = 4096 };

// Tries what replacing `path` takes, and leaves nothing behind. A refusal is bad input, and names
// `key`, such as "output.file". Only a text file may be a pipe or a device.
bool hc_check_writable(const char *key, const char *path, bool text, hc_error *error);

// True for a pipe or a device, which can be written to but not replaced.
bool hc_is_stream(const char *path);

// True if both paths lead to one file, whether or not it exists yet.
bool hc_same_file(const char *a, const char *b);

// A name with `suffix` after the file that `path` leads to, so on the same file system.
void hc_name_beside(const char *path, const char *suffix, char name[HC_PATH_BYTES]);

// Every writer replaces a file in these steps:
//
//     hc_draft_begin(&draft, path);
//     ...create and write draft.path
//     hc_replace(draft.path, path, &error);
//     hc_draft_end(&draft);                    after a failure too
typedef struct {
    char folder[HC_PATH_BYTES], path[HC_PATH_BYTES];
    int lock;
} hc_draft;

// Finds a name that no other job has, and deletes the drafts that killed runs left for `path`.
// Returns 0 or an errno.
int hc_draft_begin(hc_draft *draft, const char *path);
void hc_draft_end(hc_draft *draft);

// Makes sure that `bytes` more can be appended to `draft`. Returns 0, or an errno such as ENOSPC.
int hc_reserve(const char *draft, int64_t bytes);

// The same for a new file beside `path`, but it leaves nothing behind.
int hc_try_creating(const char *path, int64_t bytes);

// A hint that this node's cached part of `draft` may go to disk now, and need not stay in memory.
void hc_start_writing_back(const char *draft);

// Puts `draft` on the disk, then gives it the place of `path` in one step.
bool hc_replace(const char *draft, const char *path, hc_error *error);

// Whether hc_replace_text would add to this file, and not replace it.
bool hc_is_appended_to(const char *path);

// Replaces a small file. A pipe or a device, such as /dev/stdout, is written to instead.
// That fails if nothing reads it for half of the deadline, or for a second after a stop signal.
bool hc_replace_text(const char *path, const char *text, hc_error *error);
