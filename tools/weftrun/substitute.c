#include "substitute.h"

#include "process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char preloaded[] = "libweft_preload.so";

static const char *value_for_ranks(const struct words *variables, const char *name) {
    size_t length = strlen(name);
    for (size_t i = variables->count; i-- > 0;)
        if (text_starts_with(variables->items[i], name) && variables->items[i][length] == '=')
            return variables->items[i] + length + 1;
    const char *value = getenv(name);
    return value ? value : "";
}

static void set_list(struct words *variables, const char *name, const char *first,
                     const char *last) {
    words_take(variables, text_format("%s=%s%s%s", name, first, *first && *last ? ":" : "", last));
}

static bool check_file(const char *folder, const char *name, struct problem *problem) {
    char *path = text_format("%s/%s", folder, name);
    bool good =
        access(path, R_OK) == 0 || refuse(problem, "--mpi needs %s: %s", path, strerror(errno));
    if (good && strpbrk(path, ":;"))
        good = refuse(problem, "--mpi cannot load %s, whose path has ':' or ';'", path);
    free(path);
    return good;
}

/* The search path serves most programs, and tools/mpi-loader the rest. */
static void add_variables(struct words *variables, const char *folder) {
    set_list(variables, "LD_LIBRARY_PATH", folder, value_for_ranks(variables, "LD_LIBRARY_PATH"));
    /* The loader splits LD_PRELOAD at spaces, so such a path is left to the search. */
    char *library = text_format("%s/%s", folder, preloaded);
    set_list(variables, "LD_PRELOAD", value_for_ranks(variables, "LD_PRELOAD"),
             strchr(library, ' ') ? preloaded : library);
    free(library);
    /* AddressSanitizer wants to be loaded first, lest another library replace its functions. None
     * of Weft's does. */
    set_list(variables, "ASAN_OPTIONS", "verify_asan_link_order=0",
             value_for_ranks(variables, "ASAN_OPTIONS"));
}

bool substitute_mpi(struct words *variables, struct problem *problem) {
    char *guess = path_beside_me(MPI_FOLDER_FROM_BIN);
    char *real = realpath(guess, NULL);
    const char *folder = real ? real : guess;
    bool good =
        check_file(folder, "libmpi.so.12", problem) && check_file(folder, preloaded, problem);
    if (good) add_variables(variables, folder);
    free(real);
    free(guess);
    return good;
}
