/* weft-info: what Weft finds on this machine, and how it is set. */
#include "base/settings.h"
#include "sections.h"
#include "weft.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUTES = 1, PROVIDERS = 2, TOPOLOGY = 4, SETTINGS = 8, EVERYTHING = 15 };
enum { EXIT_USAGE = 2 };

static void print_help(void) {
    puts("Usage: weft-info [OPTION...]\n"
         "       weftrun -n N [...] weft-info [OPTION...]\n"
         "Show what Weft finds on this machine, and how it is set. Without options, show all.\n"
         "\n"
         "  --routes     how each rank reaches each other rank (under a launcher)\n"
         "  --providers  the libfabric providers and devices that Weft could use\n"
         "  --topology   packages, NUMA nodes, cores and this process's CPUs\n"
         "  --settings   every WEFT_* setting with its value and its default\n"
         "  --markdown   print the reference page of the settings, and nothing else\n"
         "  --version    print the version\n"
         "  --help       print this");
}

static void print_version(void) { printf("Weft %s\n", weft_version()); }

/* An option either adds a section or prints something by itself. */
static const struct option {
    const char *name;
    unsigned section;
    void (*print)(void);
} options[] = {
    {"--routes", ROUTES, NULL},
    {"--providers", PROVIDERS, NULL},
    {"--topology", TOPOLOGY, NULL},
    {"--settings", SETTINGS, NULL},
    {"--markdown", 0, print_settings_page},
    {"--version", 0, print_version},
    {"--help", 0, print_help},
    {"-h", 0, print_help},
    {0},
};

static int finish(void) {
    if (fflush(stdout) == 0 && !ferror(stdout)) return EXIT_SUCCESS;
    perror("weft-info: cannot write");
    return EXIT_FAILURE;
}

static weft_status join_job(unsigned sections, bool *speaks) {
    weft_status status = weft_init(NULL);
    if (status != WEFT_OK) return status;
    *speaks = weft_rank() == 0;
    if (*speaks) print_version();
    if (sections & ROUTES) status = print_routes();
    return status == WEFT_OK ? weft_finalize() : status;
}

static weft_status stay_alone(unsigned sections) {
    weft_status status = weft_settings_load();
    if (status != WEFT_OK) return status;
    weft_settings_warn_unknown();
    print_version();
    if (sections & ROUTES) puts("\nRoutes\n  Shown under a launcher: weftrun -n 2 weft-info");
    return WEFT_OK;
}

static int show(unsigned sections) {
    bool speaks = true;
    bool launched = getenv("PMI_FD") || getenv("PMIX_RANK");
    if ((launched ? join_job(sections, &speaks) : stay_alone(sections)) != WEFT_OK) {
        fprintf(stderr, "weft-info: %s\n", weft_error_detail());
        return EXIT_FAILURE;
    }
    if (!speaks) return EXIT_SUCCESS;
    if (sections & PROVIDERS) print_providers();
    if (sections & TOPOLOGY) print_topology();
    if (sections & SETTINGS) print_settings();
    return finish();
}

int main(int argc, char **argv) {
    unsigned sections = 0;
    for (int i = 1; i < argc; i++) {
        const struct option *option = options;
        while (option->name && strcmp(option->name, argv[i]) != 0) option++;
        if (!option->name) {
            fprintf(stderr, "weft-info: unknown option '%s'; try --help\n", argv[i]);
            return EXIT_USAGE;
        }
        if (option->print) {
            option->print();
            return finish();
        }
        sections |= option->section;
    }
    return show(sections ? sections : EVERYTHING);
}
