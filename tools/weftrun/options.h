/* weftrun's command line. */
#ifndef WEFTRUN_OPTIONS_H
#define WEFTRUN_OPTIONS_H

#include "hosts.h"
#include "placement.h"
#include "program.h"

struct options {
    int size;         /* each count is 0 if not given */
    int default_size; /* where no hosts are known either */
    int ranks_per_host;
    int virtual_nodes;
    int universe_size;
    int fan_out;
    char *directory; /* of the first program, until it has been parsed */
    struct hosts hosts;
    struct words ssh;       /* the command and its arguments */
    struct words variables; /* NAME=VALUE, from -x */
    struct placement placement;
    bool report_bindings;
    bool tag_output;
    bool mpi;
    bool help;
    bool version;
    struct programs programs;
};

/* `arguments` follows the program's name and ends with null. Call options_free either way. */
bool options_parse(struct options *options, char **arguments, struct problem *problem);
void options_free(struct options *options);
void options_print_help(void);

/* What follows the one or two dashes that the word begins with. */
const char *option_name(const char *word);

/* Whether the word is an option whose value is the next word. */
bool options_takes_value(const char *word);

#endif
