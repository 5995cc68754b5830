// Replacing a file only when its successor is whole, and finding out early whether that can work.
#include "app/files/replace.h"
#include "memory/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

// Follows symbolic links, even to a file that does not exist yet: users link a name to a larger
// disk, and a rename would replace the link instead.
static void follow(const char *path, char target[HC_PATH_BYTES]) {
    snprintf(target, HC_PATH_BYTES, "%s", path);
    for (int n = 0; n < MAX_LINKS; n++) {
        char link[HC_PATH_BYTES] = {0};
        if (readlink(target, link, sizeof link - 1) < 0)
            return;
        const char *slash = link[0] == '/' ? NULL : strrchr(target, '/');
        const size_t kept = slash ? (size_t)(slash - target) + 1 : 0;
        snprintf(target + kept, HC_PATH_BYTES - kept, "%s", link);
    }
}

void hc_draft_name(const char *path, const char *suffix, char draft[HC_PATH_BYTES]) {
    follow(path, draft);
    hc_append(draft, HC_PATH_BYTES, "%s", suffix);
}

bool hc_is_stream(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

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
    char probe[HC_PATH_BYTES];
    hc_draft_name(path, ".probe-XXXXXX", probe);
    const int descriptor = mkstemp(probe);
    if (descriptor < 0)
        return errno;
    close(descriptor);
    unlink(probe);
    return 0;
}

bool hc_check_writable(const char *key, const char *path, hc_error *error) {
    const bool hdf5 = strcmp(key, "output.file") == 0 || strcmp(key, "checkpoint.file") == 0;
    if (hdf5 && hc_is_stream(path))
        return hc_fail(error, HC_EXIT_INPUT,
                       "%s: %s is a pipe or a device. Name a plain file, or none.", key, path);
    const int cause = obstacle(path);
    return cause == 0 ||
           hc_fail(error, HC_EXIT_INPUT,
                   "%s: cannot write %s: %s. Name a file in a folder that exists and that you may "
                   "write to.",
                   key, path, strerror(cause));
}

static bool same_inode(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool hc_same_file(const char *a, const char *b) {
    char first[HC_PATH_BYTES], second[HC_PATH_BYTES];
    follow(a, first);
    follow(b, second);
    return same_inode(a, b) || (strcmp(basename(first), basename(second)) == 0 &&
                                same_inode(dirname(first), dirname(second)));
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
    follow(path, target);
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

static bool write_text(const char *path, const char *mode, const char *text) {
    FILE *file = fopen(path, mode);
    if (!file)
        return false;
    const bool written = fputs(text, file) >= 0;
    return fclose(file) == 0 && written;
}

bool hc_replace_text(const char *path, const char *text, hc_error *error) {
    char draft[HC_PATH_BYTES];
    hc_draft_name(path, ".draft", draft);
    // Standard output may be a job's log, which is a plain file and must not be replaced.
    const bool direct =
        hc_is_stream(path) || same_inode(path, "/dev/stdout") || same_inode(path, "/dev/stderr");
    fflush(stdout);
    if (direct ? write_text(path, "a", text) : write_text(draft, "w", text))
        return direct || hc_replace(draft, path, error);
    hc_fail(error, HC_EXIT_SYSTEM, "cannot write %s: %s.", path, strerror(errno));
    if (!direct)
        unlink(draft);
    return false;
}
