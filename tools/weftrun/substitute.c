#include "substitute.h"

#include "process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char preloaded[] = "libweft_preload.so";

static const char *value_in(const struct words *variables, const char *name) {
    const char *value = NULL;
    for (size_t i = variables->count; !value && i-- > 0;)
        value = word_value(variables->items[i], name);
    return value;
}

enum end { AT_FRONT, AT_BACK };

static void set_list(struct words *variables, const char *name, const char *list, const char *item,
                     enum end end) {
    if (!list || !*list)
        words_take(variables, text_format("%s=%s", name, item));
    else
        words_take(variables, end == AT_FRONT ? text_format("%s=%s:%s", name, item, list)
                                              : text_format("%s=%s:%s", name, list, item));
}

/* A program's own value replaces the job's, and so needs the item too. */
static void add_to_list(struct options *options, const char *name, const char *item, enum end end) {
    const char *list = value_in(&options->variables, name);
    set_list(&options->variables, name, list ? list : getenv(name), item, end);
    for (int i = 0; i < options->programs.count; i++) {
        struct words *own = &options->programs.items[i].variables;
        list = value_in(own, name);
        if (list) set_list(own, name, list, item, end);
    }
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
static void add_variables(struct options *options, const char *folder) {
    add_to_list(options, "LD_LIBRARY_PATH", folder, AT_FRONT);
    /* The loader splits LD_PRELOAD at spaces, so such a path is left to the search. */
    char *library = text_format("%s/%s", folder, preloaded);
    add_to_list(options, "LD_PRELOAD", strchr(library, ' ') ? preloaded : library, AT_BACK);
    free(library);
    /* AddressSanitizer wants to be loaded first, lest another library replace its functions. None
     * of Weft's does. */
    add_to_list(options, "ASAN_OPTIONS", "verify_asan_link_order=0", AT_FRONT);
}

bool substitute_mpi(struct options *options, struct problem *problem) {
    char *guess = path_beside_me(MPI_FOLDER_FROM_BIN);
    char *real = realpath(guess, NULL);
    const char *folder = real ? real : guess;
    bool good =
        check_file(folder, "libmpi.so.12", problem) && check_file(folder, preloaded, problem);
    if (good) add_variables(options, folder);
    free(real);
    free(guess);
    return good;
}
