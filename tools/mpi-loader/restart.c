/* For programs that link MPI. LD_LIBRARY_PATH leads most of them to Weft, but a DT_RPATH comes
 * before it, and a script may change it. Such a program is started again, with the front end for
 * its binary interface preloaded.
 *
 * This runs before all other constructors, so nothing happens twice. That includes the C library's:
 * there is no `environ` yet, and no dlopen. */
#include "folder.h"

#include <argz.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STATUS_CANNOT_RUN = 126 };

/* The first MPI in the loader's order, which is the one that gets the calls. */
struct linked_mpi {
    const char *path;
    const char *front_end; /* null if the program links no MPI that Weft can replace */
    const char *rival;     /* a later one with the other binary interface */
};

static const char *front_end_for(const char *soname) {
    if (strcmp(soname, "libmpi.so.12") == 0 || strcmp(soname, "libmpich.so.12") == 0)
        return "libmpi.so.12";
    return strcmp(soname, "libmpi_abi.so.1") == 0 ? "libmpi_abi.so.1" : NULL;
}

static int find_mpi(struct dl_phdr_info *object, size_t size, void *result) {
    (void)size;
    struct linked_mpi *mpi = result;
    const char *front_end = front_end_for(basename(object->dlpi_name));
    if (!front_end) return 0;
    if (!mpi->front_end) *mpi = (struct linked_mpi){object->dlpi_name, front_end, NULL};
    if (strcmp(mpi->front_end, front_end) != 0) mpi->rival = object->dlpi_name;
    return 0;
}

static bool is_same_file(const char *first, const char *second) {
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* Of several, the loader obeys the last. */
static char **find_preload(char **environment) {
    char **found = NULL;
    for (; *environment; environment++)
        if (strncmp(*environment, "LD_PRELOAD=", strlen("LD_PRELOAD=")) == 0) found = environment;
    return found;
}

/* In `ld.so OPTION... PROGRAM` the loader is what was executed, and it hides its own arguments.
 * Null if they cannot be read. The process is about to be replaced, so nothing is freed. */
static char **arguments_of_loader(void) {
    FILE *file = fopen("/proc/self/cmdline", "re");
    if (!file) return NULL;
    char *text = NULL;
    size_t size = 0;
    size_t room = 0;
    for (char *word = NULL; getdelim(&word, &room, '\0', file) > 0;)
        if (argz_add(&text, &size, word) != 0) return NULL;
    char **arguments = calloc(argz_count(text, size) + 1, sizeof *arguments);
    if (arguments) argz_extract(text, size, arguments);
    return arguments;
}

/* Returns only with the reason for a failure. */
static const char *restart(char **arguments, char **environment, const char *front_end) {
    char **preload = find_preload(environment);
    if (!preload) return "LD_PRELOAD is not set";
    if (strstr(*preload, front_end)) return "LD_PRELOAD names such a library already";
    if (getauxval(AT_BASE) == 0) arguments = arguments_of_loader();
    if (!arguments) return strerror(errno);
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) return strerror(errno);
    char library[PATH_MAX];
    if (strchr(in_own_folder(library, front_end), ' ')) {
        /* The loader splits LD_PRELOAD at spaces. */
        int folder = open(in_own_folder(library, "."), O_PATH);
        snprintf(library, sizeof library, "/proc/%d/fd/%d/%s", getpid(), folder, front_end);
    }
    if (strstr(*preload, "/vgpreload_"))
        dprintf(STDERR_FILENO,
                "weft: starting %s again on Weft; valgrind needs --trace-children=yes to follow\n",
                program);
    char *before = *preload;
    char after[strlen(before) + strlen(library) + sizeof ":"];
    snprintf(after, sizeof after, "%s:%s", before, library);
    *preload = after;
    execve(program, arguments, environment);
    *preload = before;
    return strerror(errno);
}

__attribute__((constructor)) static void lead_to_weft(int count, char **arguments,
                                                      char **environment) {
    struct linked_mpi mpi = {0};
    dl_iterate_phdr(find_mpi, &mpi);
    if (!mpi.front_end || count == 0) return;
    char own[PATH_MAX];
    if (mpi.rival) {
        dprintf(STDERR_FILENO, "weft: %s loads both %s and %s, whose binary interfaces differ\n",
                arguments[0], mpi.path, mpi.rival);
    } else if (is_same_file(mpi.path, in_own_folder(own, mpi.front_end))) {
        return;
    } else {
        dprintf(STDERR_FILENO,
                "weft: %s loads %s and cannot be moved to Weft: %s. Put %s in LD_PRELOAD in place "
                "of any other MPI.\n",
                arguments[0], mpi.path, restart(arguments, environment, mpi.front_end), own);
    }
    _exit(STATUS_CANNOT_RUN);
}
