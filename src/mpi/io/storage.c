#include "io/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool has_prefix(const char *name, const char *prefix) {
    return strncasecmp(name, prefix, strlen(prefix)) == 0;
}

const char *weft_mpi_storage_path(const char *name) {
    static const char *const prefixes[] = {"ufs:", "nfs:", "xfs:", "lustre:", "gpfs:", "panfs:"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (has_prefix(name, prefixes[i])) return name + strlen(prefixes[i]);
    return name;
}

/* These name stores that POSIX does not reach. The data must not land in a local file instead. */
static bool has_foreign_prefix(const char *name) {
    static const char *const prefixes[] = {"daos:", "ime:", "pvfs2:", "quobyte:"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (has_prefix(name, prefixes[i])) return true;
    return false;
}

static int64_t size_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur > INT64_MAX) return INT64_MAX;
    return (int64_t)limit.rlim_cur;
}

/* The kernel would end the process with SIGXFSZ, which names no file. */
static bool exceeds_limit(const struct weft_mpi_storage *storage, int64_t size) {
    return size > storage->size_limit && size > size_limit();
}

/* 9p, which shares a folder with a virtual machine, reports the type of its server's file system.
 * But it answers neither of these questions, and the local ones answer at least one. */
static bool has_local_inode(int descriptor) {
    int flags;
    return ioctl(descriptor, FS_IOC_GETFLAGS, &flags) == 0 || fcntl(descriptor, F_GET_SEALS) >= 0;
}

static int describe(struct weft_mpi_storage *storage, bool is_called_nfs) {
    struct stat file;
    struct statfs system;
    if (fstat(storage->descriptor, &file) != 0 || fstatfs(storage->descriptor, &system) != 0)
        return errno;
    if (S_ISDIR(file.st_mode)) return EISDIR;
    bool writes_in_place = system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC ||
                           system.f_type == TMPFS_MAGIC || system.f_type == OVERLAYFS_SUPER_MAGIC;
    storage->is_regular = S_ISREG(file.st_mode);
    storage->is_nfs = system.f_type == NFS_SUPER_MAGIC || is_called_nfs;
    storage->is_local = !storage->is_nfs &&
                        (writes_in_place || system.f_type == BTRFS_SUPER_MAGIC) &&
                        (!storage->is_regular || has_local_inode(storage->descriptor));
    storage->can_map &= storage->is_regular && storage->is_local && writes_in_place;
    storage->block_size = file.st_blksize;
    storage->size_limit = storage->is_regular ? size_limit() : INT64_MAX;
    return 0;
}

int weft_mpi_storage_open(struct weft_mpi_storage *storage, const char *name, int flags,
                          mode_t mode) {
    const char *path = weft_mpi_storage_path(name);
    const char *forced = getenv("ROMIO_FSTYPE_FORCE");
    const char *prefixed = forced && path == name ? forced : name;
    if (has_foreign_prefix(name) || has_foreign_prefix(prefixed)) return EPROTONOSUPPORT;
    /* A mapping needs the right to read, but a file that only allows writing must open too. */
    int wanted = (flags & O_ACCMODE) == O_WRONLY ? (flags & ~O_ACCMODE) | O_RDWR : flags;
    int descriptor = open(path, wanted | O_CLOEXEC | O_NOCTTY, mode);
    bool can_map = descriptor >= 0;
    if (descriptor < 0 && errno == EACCES && wanted != flags)
        descriptor = open(path, flags | O_CLOEXEC | O_NOCTTY, mode);
    if (descriptor < 0) return errno;
    *storage = (struct weft_mpi_storage){
        .descriptor = descriptor, .can_map = can_map, .mutex = PTHREAD_MUTEX_INITIALIZER};
    int error = describe(storage, has_prefix(prefixed, "nfs:"));
    if (error) weft_mpi_storage_close(storage);
    return error;
}

int weft_mpi_storage_close(struct weft_mpi_storage *storage) {
    int descriptor = storage->descriptor;
    storage->descriptor = -1;
    return descriptor < 0 || close(descriptor) == 0 ? 0 : errno;
}

static int set_lock(const struct weft_mpi_storage *storage, short type, int64_t begin,
                    int64_t length) {
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = begin, .l_len = length};
    while (fcntl(storage->descriptor, F_OFD_SETLKW, &lock) != 0)
        if (errno != EINTR) return errno;
    return 0;
}

int weft_mpi_storage_lock(struct weft_mpi_storage *storage, bool is_write, int64_t begin,
                          int64_t end) {
    pthread_mutex_lock(&storage->mutex);
    int error = set_lock(storage, is_write ? F_WRLCK : F_RDLCK, begin, end - begin);
    if (error) pthread_mutex_unlock(&storage->mutex);
    return error;
}

int weft_mpi_storage_unlock(struct weft_mpi_storage *storage) {
    int error = set_lock(storage, F_UNLCK, 0, 0);
    pthread_mutex_unlock(&storage->mutex);
    return error;
}

int weft_mpi_storage_sync(struct weft_mpi_storage *storage) {
    if (!atomic_exchange(&storage->is_dirty, false) || fsync(storage->descriptor) == 0) return 0;
    return errno == EINVAL && !storage->is_regular ? 0 : errno;
}

int weft_mpi_storage_size(struct weft_mpi_storage *storage, int64_t *size) {
    /* Unlike fstat, this asks an NFS server afresh, and knows the size of a block device. */
    *size = lseek(storage->descriptor, 0, SEEK_END);
    return *size >= 0 ? 0 : errno;
}

int weft_mpi_storage_resize(struct weft_mpi_storage *storage, int64_t size) {
    if (exceeds_limit(storage, size)) return EFBIG;
    storage->is_dirty = true;
    while (ftruncate(storage->descriptor, size) != 0)
        if (errno != EINTR) return errno;
    return 0;
}

int weft_mpi_storage_reserve(struct weft_mpi_storage *storage, int64_t size) {
    if (exceeds_limit(storage, size)) return EFBIG;
    storage->is_dirty = true;
    int error = size > 0 ? EINTR : 0;
    while (error == EINTR) error = posix_fallocate(storage->descriptor, 0, size);
    return error;
}

struct weft_mpi_moved weft_mpi_storage_read(struct weft_mpi_storage *storage, int64_t offset,
                                            void *data, size_t bytes) {
    struct weft_mpi_moved moved = {0};
    while (moved.bytes < bytes && !moved.error) {
        ssize_t count = pread(storage->descriptor, (char *)data + moved.bytes, bytes - moved.bytes,
                              offset + (int64_t)moved.bytes);
        if (count == 0) break;
        if (count > 0)
            moved.bytes += (size_t)count;
        else if (errno != EINTR)
            moved.error = errno;
    }
    return moved;
}

/* A short write is continued, so that the next call tells its cause. */
struct weft_mpi_moved weft_mpi_storage_write(struct weft_mpi_storage *storage, int64_t offset,
                                             const void *data, size_t bytes) {
    struct weft_mpi_moved moved = {0};
    while (moved.bytes < bytes && !moved.error) {
        int64_t at = offset + (int64_t)moved.bytes;
        if (exceeds_limit(storage, at + 1)) {
            moved.error = EFBIG;
            break;
        }
        ssize_t count =
            pwrite(storage->descriptor, (const char *)data + moved.bytes, bytes - moved.bytes, at);
        if (count > 0)
            moved.bytes += (size_t)count;
        else if (count == 0 || errno != EINTR)
            moved.error = count == 0 ? EIO : errno;
    }
    storage->is_dirty = true;
    return moved;
}
