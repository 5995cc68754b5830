// Replacing a file only when its successor is whole, and finding out early whether that can work.
// Nothing here is collective: one rank calls, and shares the outcome with hc_agree.
#pragma once

#include "memory/error.h"

#include <stdint.h>

enum { HC_PATH_BYTES = 4096 };

// Tries what replacing `path` takes, and leaves nothing behind. A refusal is bad input, and names
// `key`, such as "output.file".
bool hc_check_writable(const char *key, const char *path, hc_error *error);

// True for a pipe or a device, which can be written to but not replaced.
bool hc_is_stream(const char *path);

// True if both paths lead to one file, whether or not it exists yet.
bool hc_same_file(const char *a, const char *b);

// The name of a draft: `suffix` after the file that `path` leads to, so on the same file system.
void hc_draft_name(const char *path, const char *suffix, char draft[HC_PATH_BYTES]);

// Makes sure that `bytes` more can be appended to `draft`. Returns 0, or an errno such as ENOSPC.
int hc_reserve(const char *draft, int64_t bytes);

// A hint that this node's cached part of `draft` may go to disk now, and need not stay in memory.
void hc_start_writing_back(const char *draft);

// Puts `draft` on the disk, then gives it the place of `path` in one step.
bool hc_replace(const char *draft, const char *path, hc_error *error);

// Replaces a small file. A pipe or a device, such as /dev/stdout, is written to instead.
bool hc_replace_text(const char *path, const char *text, hc_error *error);
