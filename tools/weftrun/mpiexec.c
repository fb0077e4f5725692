/* Takes MPI's own options out of each program's part of the command line, and leaves the rest to
 * options_parse. */
#include "mpiexec.h"

#include "mpiexec_values.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

/* What stands between two colons. Its text points into the arguments. */
struct part {
    const char *size;
    const char *soft;
    const char *host;
    struct words options;   /* for weftrun */
    struct words variables; /* of this program alone */
    struct words command;
};

struct line {
    struct part *parts;
    size_t count;
    struct words variables; /* of all programs */
    struct words from_file;
    bool passes_all; /* of the environment to other hosts */
};

bool is_mpiexec(const char *path) {
    return text_starts_with(basename(path), "mpiexec") ||
           text_starts_with(basename(path), "mpirun");
}

void mpiexec_print_help(void) {
    puts("\nAs mpiexec it implies --mpi, and any ':' begins another program. It also takes -host,\n"
         "-path, -soft, -arch, -configfile, -initial-errhandler, -env, -genv and -genvall.");
}

/* Like weftrun's, every name works after one dash or two. */
static bool is_option(const char *word, const char *name) {
    return word[0] == '-' && strcmp(option_name(word), name) == 0;
}

static bool add_variable(struct words *variables, char *const *values, struct problem *problem) {
    if (!*values[0] || strchr(values[0], '='))
        return refuse(problem, "'%s' is not a variable's name; write NAME VALUE", values[0]);
    words_take(variables, text_format("%s=%s", values[0], values[1]));
    return true;
}

static bool add_handler(struct words *variables, const char *name, struct problem *problem) {
    if (strcasecmp(name, "mpi_errors_are_fatal") != 0 &&
        strcasecmp(name, "mpi_errors_abort") != 0 && strcasecmp(name, "mpi_errors_return") != 0)
        return refuse(problem,
                      "'%s' is not mpi_errors_are_fatal, mpi_errors_abort or mpi_errors_return",
                      name);
    words_take(variables, text_format("WEFTRUN_INITIAL_ERRHANDLER=%s", name));
    return true;
}

static bool check_architecture(const char *name, struct problem *problem) {
    struct utsname system;
    uname(&system);
    return strcmp(name, system.machine) == 0 ||
           refuse(problem, "all hosts must be like this one, which is %s", system.machine);
}

static size_t values_of(const char *word) {
    static const char *const own[] = {
        "soft", "path", "arch", "initial-errhandler", "memory-alloc-kinds", "configfile", "file"};
    if (is_option(word, "env") || is_option(word, "genv")) return 2;
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        if (is_option(word, own[i])) return 1;
    return options_takes_value(word);
}

/* `words` has the option and all its values. */
static bool take_option(struct line *line, struct part *part, char *const *words,
                        struct problem *problem) {
    const char *word = words[0];
    if (is_option(word, "env")) return add_variable(&part->variables, words + 1, problem);
    if (is_option(word, "genv")) return add_variable(&line->variables, words + 1, problem);
    if (is_option(word, "arch")) return check_architecture(words[1], problem);
    if (is_option(word, "initial-errhandler"))
        return add_handler(&part->variables, words[1], problem);

    if (is_option(word, "n") || is_option(word, "np")) {
        part->size = words[1];
    } else if (is_option(word, "soft")) {
        part->soft = words[1];
    } else if (is_option(word, "host") && !part->host) {
        part->host = words[1];
    } else if (is_option(word, "path")) {
        const char *path = getenv("PATH");
        words_take(&part->variables,
                   text_format("PATH=%s%s%s", words[1], path ? ":" : "", path ? path : ""));
    } else if (is_option(word, "genvall") || is_option(word, "envall")) {
        line->passes_all = true;
    } else if (!is_option(word, "memory-alloc-kinds")) { /* a wish that MPI need not grant */
        for (size_t i = 0; i <= values_of(word); i++) words_add(&part->options, words[i]);
    }
    return true;
}

/* The file's words take the place of the option. */
static bool enter_file(struct line *line, char ***words, struct problem *problem) {
    if (line->from_file.count > 0) return refuse(problem, "one such file cannot name another");
    if ((*words)[2]) return refuse(problem, "nothing may follow the file's name");
    if (!read_config_file((*words)[1], &line->from_file, problem)) return false;
    *words = line->from_file.items;
    return true;
}

static bool read_option(struct line *line, struct part *part, char ***rest,
                        struct problem *problem) {
    char **words = *rest;
    size_t values = values_of(words[0]);
    for (size_t i = 1; i <= values; i++)
        if (!words[i]) return refuse(problem, "a value is missing");
    if (is_option(words[0], "configfile") || is_option(words[0], "file"))
        return enter_file(line, rest, problem);
    *rest += 1 + values;
    return take_option(line, part, words, problem);
}

static bool read_part(struct line *line, char ***rest, struct problem *problem) {
    line->parts = reallocate(line->parts, line->count + 1, sizeof *line->parts);
    struct part *part = &line->parts[line->count++];
    *part = (struct part){0};
    char **words = *rest;
    while (*words && **words == '-' && strcmp(*words, "--") != 0) {
        const char *option = *words;
        struct problem cause;
        if (!read_option(line, part, &words, &cause))
            return refuse(problem, "%s: %s", option, cause.text);
    }
    bool is_last = *words && strcmp(*words, "--") == 0;
    for (; *words && (is_last || strcmp(*words, ":") != 0); words++)
        words_add(&part->command, *words);
    *rest = words;
    return true;
}

/* 0 if nothing says. */
static bool size_of(const struct part *part, int *size, struct problem *problem) {
    *size = 0;
    if (part->size && !text_to_count(part->size, size))
        return refuse(problem, "-n: '%s' is not a number from 1 to %d", part->size, MAX_RANKS);
    return !part->soft || choose_soft_size(part->soft, size, problem);
}

/* Hosts are filled in order, so a program gets its own if that has just its number of slots. */
static bool add_own_host(const struct line *line, size_t index, int size, struct words *words,
                         struct problem *problem) {
    const char *host = line->parts[index].host;
    if (!host || strpbrk(host, ",:"))
        return refuse(problem, "-host: name one host for each program, or hosts for all with -H");
    for (size_t i = 0; i + 1 < index; i++)
        if (strcmp(line->parts[i].host, host) == 0 && strcmp(line->parts[i + 1].host, host) != 0)
            return refuse(problem, "-host: the programs on %s must follow each other", host);
    words_add(words, "-H");
    words_take(words, text_format("%s:%d", host, size ? size : 1));
    return true;
}

static bool add_hosts(const struct line *line, struct words *words, struct problem *problem) {
    bool each_has_its_own = false;
    for (size_t i = 1; i < line->count; i++) each_has_its_own |= line->parts[i].host != NULL;
    if (!each_has_its_own && line->parts[0].host) {
        words_add(words, "-H");
        words_add(words, line->parts[0].host);
    }
    for (size_t i = 0; each_has_its_own && i < line->count; i++) {
        int size;
        if (!size_of(&line->parts[i], &size, problem) ||
            !add_own_host(line, i, size, words, problem))
            return false;
    }
    return true;
}

static void pass_variables(struct words *words, char *const *variables) {
    for (; variables && *variables; variables++) {
        if (**variables == '=' || !strchr(*variables, '=')) continue;
        words_add(words, "-x");
        words_add(words, *variables);
    }
}

static bool write_for_weftrun(const struct line *line, struct words *words,
                              struct problem *problem) {
    words_add(words, "--mpi");
    if (line->passes_all) pass_variables(words, environ);
    pass_variables(words, line->variables.items);
    /* Those of a lone program are the job's, so that weftrun obeys them too. */
    if (line->count == 1) pass_variables(words, line->parts[0].variables.items);
    if (!add_hosts(line, words, problem)) return false;
    for (size_t i = 0; i < line->count; i++) {
        int size;
        if (!size_of(&line->parts[i], &size, problem)) return false;
        if (i > 0) words_add(words, ":");
        if (size || i > 0) {
            words_add(words, "-n");
            words_take(words, text_format("%d", size ? size : 1));
        }
        words_add_all(words, &line->parts[i].options);
        words_add_all(words, &line->parts[i].command);
    }
    return true;
}

static bool parse_line(struct options *options, struct line *line, char **arguments,
                       struct problem *problem) {
    bool good = read_part(line, &arguments, problem);
    while (good && *arguments) {
        arguments++;
        good = read_part(line, &arguments, problem);
    }
    struct words words = {0};
    good = good && write_for_weftrun(line, &words, problem) &&
           options_parse(options, words.items, problem);
    words_free(&words);
    for (size_t i = 0; good && line->count > 1 && i < line->count; i++)
        words_add_all(&options->programs.items[i].variables, &line->parts[i].variables);
    return good;
}

static void free_line(struct line *line) {
    for (size_t i = 0; i < line->count; i++) {
        words_free(&line->parts[i].options);
        words_free(&line->parts[i].variables);
        words_free(&line->parts[i].command);
    }
    free(line->parts);
    words_free(&line->variables);
    words_free(&line->from_file);
}

bool mpiexec_parse(struct options *options, char **arguments, struct problem *problem) {
    *options = (struct options){0};
    struct line line = {0};
    bool good = parse_line(options, &line, arguments, problem);
    options->default_size = 1;
    free_line(&line);
    return good;
}
