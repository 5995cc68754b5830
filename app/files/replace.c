// Replacing a file only when its successor is whole, and finding out early whether that can work.
#include "app/files/replace.h"
#include "comm/runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

// Returns 0, or the errno that replacing `path` would meet.
static int obstacle(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0) {
        if (S_ISDIR(status.st_mode))
            return EISDIR;
        if (access(path, W_OK) != 0)
            return errno;
        if (hc_is_stream(path))
            return 0;
    } else if (errno != ENOENT) {
        return errno;
    }
    return hc_try_creating(path, 0);
}

bool hc_check_writable(const char *key, const char *path, bool text, hc_error *error) {
    if (!text && hc_is_stream(path))
        return hc_fail(error, HC_EXIT_INPUT,
                       "%s: %s is a pipe or a device. Name a plain file, or none.", key, path);
    const int cause = obstacle(path);
    return cause == 0 ||
           hc_fail(error, HC_EXIT_INPUT,
                   "%s: cannot write %s: %s. Name a file in a folder that exists and that you may "
                   "write to.",
                   key, path, strerror(cause));
}

static int reserve_after(int descriptor, off_t size, int64_t bytes) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)(size + bytes) > limit.rlim_cur)
        return EFBIG;
    int cause = EINTR;
    while (cause == EINTR)
        cause = fallocate(descriptor, FALLOC_FL_KEEP_SIZE, size, bytes) == 0 ? 0 : errno;
    if (cause == 0)
        return 0;
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        return ftruncate(descriptor, size) == 0 ? cause : errno; // gives back what it did get

    // This file system cannot set space aside, so ask how much there is.
    struct statvfs disk;
    const bool known = fstatvfs(descriptor, &disk) == 0 && disk.f_blocks > 0;
    return known && (double)disk.f_bavail * (double)disk.f_frsize < (double)bytes ? ENOSPC : 0;
}

int hc_reserve(const char *draft, int64_t bytes) {
    const int descriptor = open(draft, O_WRONLY | O_CREAT, 0666);
    if (descriptor < 0)
        return errno;
    const int cause = reserve_after(descriptor, lseek(descriptor, 0, SEEK_END), bytes);
    close(descriptor);
    return cause;
}

int hc_try_creating(const char *path, int64_t bytes) {
    hc_draft draft;
    int cause = hc_draft_begin(&draft, path);
    if (cause == 0) {
        cause = bytes > 0 ? hc_reserve(draft.path, bytes) : 0;
        hc_draft_end(&draft);
    }
    return cause;
}

void hc_start_writing_back(const char *draft) {
    const int descriptor = open(draft, O_RDONLY);
    if (descriptor < 0)
        return;
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    close(descriptor);
}

static bool synchronise(const char *path) {
    const int descriptor = open(path, O_RDONLY);
    if (descriptor < 0)
        return false;
    const bool done = fsync(descriptor) == 0 || errno == EINVAL;
    return close(descriptor) == 0 && done;
}

bool hc_replace(const char *draft, const char *path, hc_error *error) {
    char target[HC_PATH_BYTES];
    hc_name_beside(path, "", target);
    struct stat earlier;
    if (hc_is_stream(target))
        return hc_fail(error, HC_EXIT_SYSTEM, "cannot replace %s, a pipe or a device.", path);
    if (stat(target, &earlier) == 0)
        chmod(draft, earlier.st_mode & 0777);
    if (!synchronise(draft) || rename(draft, target) != 0)
        return hc_fail(error, HC_EXIT_SYSTEM, "cannot move %s to %s: %s.", draft, path,
                       strerror(errno));
    synchronise(dirname(target)); // if this fails, a power cut brings back the earlier file, whole
    return true;
}

// Pauses, unless the wait for a pipe's reader that began at `since` is over. It ends before the
// deadline of the other ranks, which would blame this one.
static bool keep_waiting(double since) {
    const double patience = hc_stop_was_signalled() ? 1 : hc_world_get()->timeout / 2;
    usleep(10000);
    return hc_awake_time() < since + patience;
}

// Returns 0 or an errno. It never blocks, for a named pipe may have no reader, or one that stalls.
static int append_text(const char *path, const char *text) {
    struct stat status;
    const bool is_pipe = stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
    double since = hc_awake_time();
    int file;
    while ((file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK, 0666)) < 0) {
        if (errno != ENXIO || !is_pipe)
            return errno;
        if (!keep_waiting(since))
            return EPIPE;
    }
    int cause = 0;
    for (const char *end = text + strlen(text); text < end && cause == 0;) {
        const ssize_t written = write(file, text, (size_t)(end - text));
        if (written > 0) {
            text += written;
            since = hc_awake_time();
        } else if (errno != EAGAIN) {
            cause = errno;
        } else if (!keep_waiting(since)) {
            cause = EPIPE;
        }
    }
    return close(file) != 0 && cause == 0 ? errno : cause;
}

static bool check_written(const char *path, int cause, hc_error *error) {
    return cause == 0 || hc_fail(error, HC_EXIT_SYSTEM, "cannot write %s: %s.", path,
                                 cause == EPIPE ? "nothing reads that pipe" : strerror(cause));
}

// Standard output may be a job's log, which is a plain file and must not be replaced.
bool hc_is_appended_to(const char *path) {
    return hc_is_stream(path) || hc_same_file(path, "/dev/stdout") ||
           hc_same_file(path, "/dev/stderr");
}

bool hc_replace_text(const char *path, const char *text, hc_error *error) {
    if (hc_is_appended_to(path))
        return check_written(path, append_text(path, text), error);
    hc_draft draft;
    if (!check_written(path, hc_draft_begin(&draft, path), error))
        return false;
    const bool ok = check_written(path, append_text(draft.path, text), error) &&
                    hc_replace(draft.path, path, error);
    hc_draft_end(&draft);
    return ok;
}
