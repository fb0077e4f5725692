#include "options.h"

#include "base/parse.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wordexp.h>

typedef bool option_parser(void *field, const char *value, struct problem *problem);

static bool parse_flag(void *field, const char *value, struct problem *problem) {
    (void)value, (void)problem;
    *(bool *)field = true;
    return true;
}

static bool parse_count(void *field, const char *value, struct problem *problem) {
    return text_to_count(value, field) ||
           refuse(problem, "'%s' is not a number from 1 to %d", value, MAX_RANKS);
}

static bool parse_fan_out(void *field, const char *value, struct problem *problem) {
    *(int *)field = MAX_HOSTS;
    return strcasecmp(value, "all") == 0 || text_to_count(value, field) ||
           refuse(problem, "'%s' is neither all nor a number from 1 to %d", value, MAX_RANKS);
}

static bool parse_hosts(void *field, const char *value, struct problem *problem) {
    return hosts_parse_list(field, value, problem);
}

static bool parse_hostfile(void *field, const char *value, struct problem *problem) {
    return hosts_read_file(field, value, problem);
}

/* The path of a program is taken as it is; anything else is split as a shell would. */
static bool parse_ssh(void *field, const char *value, struct problem *problem) {
    struct words *command = field;
    words_free(command);
    wordexp_t split;
    if (strchr(value, '/') && access(value, X_OK) == 0) {
        words_add(command, value);
    } else if (wordexp(value, &split, WRDE_NOCMD) == 0) {
        for (size_t i = 0; i < split.we_wordc; i++) words_add(command, split.we_wordv[i]);
        wordfree(&split);
    }
    return command->count > 0 || refuse(problem, "'%s' is not a command with arguments", value);
}

static bool parse_variable(void *field, const char *value, struct problem *problem) {
    if (strcspn(value, "=") == 0) return refuse(problem, "the variable's name is missing");
    if (strchr(value, '=')) {
        words_add(field, value);
        return true;
    }
    const char *current = getenv(value);
    if (!current) return refuse(problem, "%s is not set; write %s=VALUE to set it", value, value);
    words_take(field, text_format("%s=%s", value, current));
    return true;
}

static bool parse_directory(void *field, const char *value, struct problem *problem) {
    char **directory = field;
    free(*directory);
    *directory = text_copy(value, strlen(value));
    return *value || refuse(problem, "the directory's name is empty");
}

static bool is_package(const char *value) {
    return strcasecmp(value, "package") == 0 || strcasecmp(value, "socket") == 0;
}

static bool parse_map_by(void *field, const char *value, struct problem *problem) {
    enum map_by *map_by = field;
    if (strcasecmp(value, "core") == 0 || strcasecmp(value, "slot") == 0) {
        *map_by = MAP_BY_CORE;
    } else if (is_package(value)) {
        *map_by = MAP_BY_PACKAGE;
    } else if (strcasecmp(value, "numa") == 0) {
        *map_by = MAP_BY_NUMA;
    } else if (strcasecmp(value, "node") == 0) {
        *map_by = MAP_BY_NODE;
    } else {
        return refuse(problem, "'%s' is not core, package, numa or node", value);
    }
    return true;
}

static bool parse_bind_to(void *field, const char *value, struct problem *problem) {
    enum bind_to *bind_to = field;
    if (strcasecmp(value, "core") == 0) {
        *bind_to = BIND_TO_CORE;
    } else if (is_package(value)) {
        *bind_to = BIND_TO_PACKAGE;
    } else if (strcasecmp(value, "numa") == 0) {
        *bind_to = BIND_TO_NUMA;
    } else if (strcasecmp(value, "none") == 0) {
        *bind_to = BIND_TO_NONE;
    } else {
        return refuse(problem, "'%s' is not core, package, numa or none", value);
    }
    return true;
}

#define FIELD(name) offsetof(struct options, name)

/* Every name works after one dash or two. Those that other launchers taught are not shown. */
static const struct option {
    const char *names[5];
    option_parser *parse; /* null for a flag that changes nothing */
    size_t field;
    const char *usage;
    const char *help;
} table[] = {
    {{"n", "np", "ranks"},
     parse_count,
     FIELD(size),
     "-n, -np N",
     "start N ranks (default: one per slot of the hosts)"},
    {{"hosts", "H", "host"},
     parse_hosts,
     FIELD(hosts),
     "-H, --hosts A,B:4",
     "run on these hosts, with optional slot counts"},
    {{"hostfile", "f", "machinefile"},
     parse_hostfile,
     FIELD(hosts),
     "-f, --hostfile FILE",
     "read the hosts from an Open MPI, Hydra or PBS file"},
    {{"ranks-per-host", "ppn", "npernode"},
     parse_count,
     FIELD(ranks_per_host),
     "--ranks-per-host N",
     "give every host N slots"},
    {{"ssh"}, parse_ssh, FIELD(ssh), "--ssh COMMAND", "reach other hosts with this command"},
    {{"fan-out"},
     parse_fan_out,
     FIELD(fan_out),
     "--fan-out N|all",
     "log in to at most N hosts from each (default: 32)"},
    {{"virtual-nodes"},
     parse_count,
     FIELD(virtual_nodes),
     "--virtual-nodes K",
     "split one machine into K nodes that talk through libfabric"},
    {{"x", "export"},
     parse_variable,
     FIELD(variables),
     "-x NAME[=VALUE]",
     "pass a variable to every rank"},
    {{"wdir", "wd"},
     parse_directory,
     FIELD(directory),
     "--wdir DIRECTORY",
     "run the program in this directory"},
    {{"universe-size", "usize"},
     parse_count,
     FIELD(universe_size),
     "--universe-size N",
     "say that there is room for N ranks, spawned ones included"},
    {{"mpi"},
     parse_flag,
     FIELD(mpi),
     "--mpi",
     "run a program built for MPICH or the standard ABI on Weft"},
    {{"tag-output", "l", "prepend-rank"},
     parse_flag,
     FIELD(tag_output),
     "-l, --tag-output",
     "start each line of output with [RANK]"},
    {{"map-by"},
     parse_map_by,
     FIELD(placement.map_by),
     "--map-by WHAT",
     "deal ranks out by core (default), package, numa or node"},
    {{"bind-to"},
     parse_bind_to,
     FIELD(placement.bind_to),
     "--bind-to WHAT",
     "core (default, if the ranks fit), package, numa or none"},
    {{"cores-per-rank", "cpus-per-rank"},
     parse_count,
     FIELD(placement.cores_per_rank),
     "--cores-per-rank N",
     "bind each rank to N cores"},
    {{"report-bindings"},
     parse_flag,
     FIELD(report_bindings),
     "--report-bindings",
     "print where each rank is bound"},
    {{"help", "h"}, parse_flag, FIELD(help), "-h, --help", "print this help"},
    {{"version", "V"}, parse_flag, FIELD(version), "-V, --version", "print the version"},
    {.names = {"oversubscribe", "allow-run-as-root"}},
};
enum { OPTION_COUNT = sizeof table / sizeof *table };

void options_print_help(void) {
    puts("usage: weftrun -n N [OPTION...] PROGRAM [ARGUMENT...] [: -n N PROGRAM ...]\n"
         "Starts N ranks of PROGRAM, on this machine or on several hosts.\n");
    for (size_t i = 0; i < OPTION_COUNT; i++)
        if (table[i].usage) printf("  %-21s %s\n", table[i].usage, table[i].help);
    puts("\nSee weftrun(1) for more, and weft-info for the WEFT_* settings.");
}

static const struct option *find_option(const char *name, struct problem *problem) {
    const char *nearest = NULL;
    size_t least = strlen(name) / 3 + 1;
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        for (const char *const *known = table[i].names; *known; known++) {
            if (strcmp(name, *known) == 0) return &table[i];
            size_t distance = weft_edit_distance(name, *known);
            if (distance >= least) continue;
            least = distance;
            nearest = *known;
        }
    }
    if (nearest)
        refuse(problem, "unknown option; did you mean %s%s?", nearest[1] ? "--" : "-", nearest);
    else
        refuse(problem, "unknown option; see weftrun --help");
    return NULL;
}

const char *option_name(const char *word) { return word + 1 + (word[1] == '-'); }

bool options_takes_value(const char *word) {
    const struct option *option = find_option(option_name(word), &(struct problem){""});
    return option && option->parse && option->parse != parse_flag;
}

/* `value` is what was attached to the name, or null. */
static bool apply(struct options *options, const char *name, const char *value, char ***rest,
                  struct problem *problem) {
    const struct option *option = find_option(name, problem);
    if (!option) return false;
    if (!option->parse || option->parse == parse_flag) {
        if (value) return refuse(problem, "this option takes no value");
    } else if (!value) {
        if (!**rest) return refuse(problem, "a value is missing");
        value = *(*rest)++;
    }
    return !option->parse || option->parse((char *)options + option->field, value, problem);
}

static bool parse_option(struct options *options, char ***rest, struct problem *problem) {
    const char *word = *(*rest)++;
    bool joined = word[1] == 'n' && word[2] >= '0' && word[2] <= '9'; /* -n4 */
    size_t length = joined ? 2 : strcspn(word, "=");
    const char *value = word[length] ? word + length + !joined : NULL;
    char *typed = text_copy(word, length);
    struct problem cause;
    bool good = apply(options, option_name(typed), value, rest, &cause) ||
                refuse(problem, "%s: %s", typed, cause.text);
    free(typed);
    return good;
}

/* A lone ":" is an argument like any other, unless an option of the next program follows. */
static bool begins_next_program(char *const *arguments) {
    if (strcmp(arguments[0], ":") != 0 || !arguments[1] || arguments[1][0] != '-') return false;
    return find_option(option_name(arguments[1]), &(struct problem){""}) != NULL;
}

/* Parses options into `given`, and then a command. After "--", all that is left is the command. */
static bool parse_program(struct options *given, struct program *program, char ***rest,
                          struct problem *problem) {
    while (**rest && ***rest == '-' && strcmp(**rest, "--") != 0)
        if (!parse_option(given, rest, problem)) return false;
    bool is_last = **rest && strcmp(**rest, "--") == 0;
    for (*rest += is_last; **rest && (is_last || !begins_next_program(*rest)); ++*rest)
        words_add(&program->command, **rest);
    program->size = given->size ? given->size : 1;
    program->directory = given->directory;
    given->directory = NULL;
    if (program->command.count > 0 || given->help || given->version) return true;
    return refuse(problem, "no program is named; usage: weftrun -n N [OPTION...] PROGRAM");
}

/* The other options are the whole job's, and belong before the first program. */
static bool check_own_options(char *const *words, struct problem *problem) {
    while (*words && **words == '-' && strcmp(*words, "--") != 0) {
        const struct option *option = find_option(option_name(*words), problem);
        if (!option ||
            (option->field != FIELD(size) && option->field != FIELD(variables) &&
             option->field != FIELD(directory)) ||
            !option->parse)
            return refuse(problem,
                          "%s: after ':' there can be only -n N, -x NAME and --wdir DIRECTORY",
                          *words);
        words += words[1] ? 2 : 1;
    }
    return true;
}

static bool parse_later_program(struct program *program, char ***rest, struct problem *problem) {
    struct options given = {0};
    bool good = check_own_options(*rest, problem) && parse_program(&given, program, rest, problem);
    program->variables = given.variables;
    free(given.directory);
    return good;
}

bool options_parse(struct options *options, char **arguments, struct problem *problem) {
    *options = (struct options){0};
    struct programs *programs = &options->programs;
    if (!parse_program(options, programs_add(programs), &arguments, problem)) return false;
    while (*arguments) {
        arguments++;
        if (!parse_later_program(programs_add(programs), &arguments, problem)) return false;
    }
    if (options->placement.cores_per_rank && options->placement.bind_to == BIND_TO_NONE)
        return refuse(problem, "--cores-per-rank has no meaning with --bind-to none");
    return programs->count == 1 || programs_count_ranks(programs, &options->size, problem);
}

void options_free(struct options *options) {
    hosts_free(&options->hosts);
    words_free(&options->ssh);
    words_free(&options->variables);
    free(options->directory);
    programs_free(&options->programs);
}
