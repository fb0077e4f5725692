#include "options.h"

#include "base/parse.h"

#include <stdarg.h>
#include <string.h>

enum {
    MEASURE = 1 << COMMAND_MEASURE,
    TUNE = 1 << COMMAND_TUNE,
    GROWTH = 1 << COMMAND_GROWTH,
    REPORT = 1 << COMMAND_REPORT
};

static const char *const command_names[] = {"a measurement", "tune",   "growth",
                                            "compare",       "report", "list"};

static bool insert(struct numbers *numbers, uint64_t value) {
    size_t at = 0;
    while (at < numbers->count && numbers->values[at] < value) at++;
    if (at < numbers->count && numbers->values[at] == value) return true;
    if (numbers->count == MAX_LIST) return false;
    memmove(&numbers->values[at + 1], &numbers->values[at], (numbers->count++ - at) * sizeof value);
    numbers->values[at] = value;
    return true;
}

/* Copies the next item of a comma-separated list. `*list` becomes null after the last. */
static bool next_item(const char **list, char *item, size_t size) {
    size_t length = strcspn(*list, ",");
    if (length >= size) return false;
    snprintf(item, size, "%.*s", (int)length, *list);
    *list = (*list)[length] ? *list + length + 1 : NULL;
    return true;
}

bool parse_numbers(const char *text, uint64_t min, uint64_t max, struct numbers *numbers) {
    numbers->count = 0;
    while (text) {
        char item[64];
        uint64_t low, high;
        if (!next_item(&text, item, sizeof item)) return false;
        char *colon = strchr(item, ':');
        if (colon) *colon = '\0';
        if (!weft_parse_size(item, &low) || !weft_parse_size(colon ? colon + 1 : item, &high))
            return false;
        if (low < min || high > max || low > high) return false;
        for (uint64_t value = low; value <= high; value *= 2)
            if (!insert(numbers, value)) return false;
    }
    return true;
}

static bool parse_count(const char *text, int64_t min, int64_t max, unsigned *count) {
    int64_t value;
    if (!weft_parse_integer(text, min, max, &value)) return false;
    *count = (unsigned)value;
    return true;
}

static bool set_sizes(struct options *options, const char *text) {
    return parse_numbers(text, 1, 1 << 30, &options->sizes);
}

static bool set_windows(struct options *options, const char *text) {
    options->window_kinds = 0;
    while (text) {
        char item[64];
        unsigned kinds = 0;
        if (!next_item(&text, item, sizeof item)) return false;
        for (unsigned kind = 0; kind < WINDOW_KINDS; kind++)
            if (weft_parse_word(item, window_names[kind]) || weft_parse_word(item, "all"))
                kinds |= 1U << kind;
        if (!kinds) return false;
        options->window_kinds |= kinds;
    }
    return true;
}

static bool set_transport(struct options *options, const char *text) {
    options->on_node = weft_parse_word(text, "shm");
    options->across_nodes = weft_parse_word(text, "fabric");
    return options->on_node || options->across_nodes;
}

static bool set_pairs(struct options *options, const char *text) {
    options->pairs = INT32_MAX;
    return weft_parse_word(text, "all") || parse_count(text, 1, INT32_MAX, &options->pairs);
}

static bool set_threads(struct options *options, const char *text) {
    return parse_count(text, 1, MAX_THREADS, &options->threads);
}

static bool set_time(struct options *options, const char *text) {
    uint64_t nanoseconds = 0;
    if (!weft_parse_time(text, &nanoseconds)) return false;
    options->seconds = (double)nanoseconds / 1e9;
    return nanoseconds >= 1000 && options->seconds <= 3600;
}

static bool set_format(struct options *options, const char *text) {
    options->format = FORMAT_TABLE;
    while (options->format < FORMATS && !weft_parse_word(text, format_names[options->format]))
        options->format++;
    return options->format < FORMATS;
}

static bool append(struct words *words, const char *word) {
    if (words->count == MAX_LIST) return false;
    words->values[words->count++] = word;
    return true;
}

static bool add_save(struct options *options, const char *text) {
    return format_of_file(text) != FORMATS && append(&options->saves, text);
}

static bool set_no_floor(struct options *options, const char *text) {
    (void)text;
    options->no_floor = true;
    return true;
}

static bool set_quiet(struct options *options, const char *text) {
    (void)text;
    options->quiet = true;
    return true;
}

static bool set_rounds(struct options *options, const char *text) {
    return parse_count(text, 3, MAX_ROUNDS, &options->rounds);
}

static bool set_ranks(struct options *options, const char *text) {
    return parse_numbers(text, 2, 1 << 16, &options->ranks);
}

static bool set_nodes(struct options *options, const char *text) {
    return parse_numbers(text, 1, 1 << 16, &options->nodes);
}

static const struct option {
    const char *name;
    const char *value; /* null if it takes none */
    const char *preset;
    bool (*set)(struct options *options, const char *text);
    unsigned commands;
    const char *help; /* also says what is allowed */
} known[] = {
    {"--sizes", "LIST", NULL, set_sizes, MEASURE,
     "sizes from 1 to 1G and doubling ranges, as in 8,1K:64K"},
    {"--window", "LIST", "allocated", set_windows, MEASURE,
     "allocated, created, shared, dynamic or all"},
    {"--transport", "NAME", NULL, set_transport, MEASURE | TUNE,
     "shm or fabric, for pairs of that kind only"},
    {"--pairs", "N", "1", set_pairs, MEASURE, "pairs that run at once: a number from 1, or all"},
    {"--threads", "N", "1", set_threads, MEASURE, "threads in each rank, from 1 to 64"},
    {"--time", "TIME", "100ms", set_time, MEASURE | TUNE,
     "the time for each figure, from 1us to 1h"},
    {"--no-floor", NULL, NULL, set_no_floor, MEASURE, "do not measure the machine's floors"},
    {"--format", "NAME", "table", set_format, MEASURE | REPORT | GROWTH,
     "table, csv, json or html"},
    {"--save", "FILE", NULL, add_save, MEASURE | REPORT,
     "a file that ends in .txt, .csv, .json or .html; may be repeated"},
    {"--quiet", NULL, NULL, set_quiet, MEASURE | TUNE, "print no progress"},
    {"--rounds", "N", "5", set_rounds, TUNE, "trials of each value by tune, from 3 to 99"},
    {"--ranks", "LIST", "2,8,32,128", set_ranks, GROWTH, "job sizes for growth, from 2 to 65536"},
    {"--nodes", "LIST", "1,16", set_nodes, GROWTH, "virtual nodes for growth, from 1 to 65536"},
};

void write_usage(FILE *out) {
    fputs("usage: weftrun -n 2 weft-perf [OPTION...]           a tour of the main figures\n"
          "       weftrun -n 2 weft-perf TEST... [OPTION...]   these tests, or all, at each size\n"
          "       weftrun -n 2 weft-perf tune [SETTING...]     find better settings\n"
          "       weft-perf list                               name the tests\n"
          "       weft-perf compare BEFORE.json AFTER.json     compare two saved runs\n"
          "       weft-perf report RUN.json [OPTION...]        write a saved run in another form\n"
          "       weft-perf growth [OPTION...]                 the cost of larger jobs\n\n",
          out);
    for (const struct option *option = known; option < known + COUNT_OF(known); option++) {
        int width = fprintf(out, "  %s %s", option->name, option->value ? option->value : "");
        fprintf(out, "%*s%s", 20 - width, "", option->help);
        fprintf(out, option->preset ? " (default %s)\n" : "\n", option->preset);
    }
    fputs("  --version         print Weft's version\n  --help            print this text\n", out);
}

__attribute__((format(printf, 2, 3))) static bool refuse(struct options *options,
                                                         const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(options->error, sizeof options->error, format, arguments);
    va_end(arguments);
    return false;
}

/* Takes the option at **cursor, and its value. Marks it in `given`. */
static bool take_option(struct options *options, char ***cursor, bool *given) {
    const char *word = **cursor, *value = strchr(word, '=');
    size_t length = strcspn(word, "="), index = 0;
    while (index < COUNT_OF(known) &&
           (strlen(known[index].name) != length || strncmp(known[index].name, word, length) != 0))
        index++;
    if (index == COUNT_OF(known)) return refuse(options, "unknown option %s; see --help", word);

    const struct option *option = &known[index];
    given[index] = true;
    if (!option->value && value) return refuse(options, "%s takes no value", option->name);
    if (option->value) value = value ? value + 1 : *++*cursor;
    if (option->value && !value) return refuse(options, "%s needs %s", word, option->help);
    return option->set(options, value) ||
           refuse(options, "%s cannot be '%s'; it takes %s", option->name, value, option->help);
}

static bool take_operand(struct options *options, const char *word) {
    bool is_first = options->command == COMMAND_MEASURE && options->operands.count == 0;
    for (enum command command = COMMAND_TUNE; is_first && command <= COMMAND_LIST; command++) {
        if (strcmp(word, command_names[command]) != 0) continue;
        options->command = command;
        return true;
    }
    return append(&options->operands, word) || refuse(options, "too many arguments");
}

static bool check_test(struct options *options, const char *name) {
    if (find_test(name) || strcmp(name, "all") == 0) return true;
    const char *nearest = test_at(0)->name;
    for (size_t i = 1; test_at(i); i++)
        if (weft_edit_distance(name, test_at(i)->name) < weft_edit_distance(name, nearest))
            nearest = test_at(i)->name;
    return refuse(options, "no test is called '%s'; the nearest is %s (see weft-perf list)", name,
                  nearest);
}

static bool check_command(struct options *options, const bool *given) {
    enum command command = options->command;
    const struct words *operands = &options->operands;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (given[i] && !(known[i].commands & 1U << command))
            return refuse(options, "%s does not apply to %s", known[i].name,
                          command_names[command]);
    for (size_t i = 0; command == COMMAND_MEASURE && i < operands->count; i++)
        if (!check_test(options, operands->values[i])) return false;
    if (command == COMMAND_COMPARE && operands->count != 2)
        return refuse(options, "compare needs two runs saved as JSON");
    if (command == COMMAND_REPORT && operands->count != 1)
        return refuse(options, "report needs one run saved as JSON");
    if ((command == COMMAND_GROWTH || command == COMMAND_LIST) && operands->count)
        return refuse(options, "%s takes no '%s'", command_names[command], operands->values[0]);
    if (command == COMMAND_GROWTH && options->format > FORMAT_CSV)
        return refuse(options, "growth writes a table or csv");
    return true;
}

bool parse_options(int argc, char **argv, struct options *options) {
    bool given[COUNT_OF(known)] = {0};
    *options = (struct options){.on_node = true, .across_nodes = true};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].preset) known[i].set(options, known[i].preset);
    for (char **cursor = argv + 1; cursor < argv + argc; cursor++) {
        bool wants_help = strcmp(*cursor, "--help") == 0 || strcmp(*cursor, "-h") == 0;
        if (wants_help || strcmp(*cursor, "--version") == 0) {
            options->command = wants_help ? COMMAND_HELP : COMMAND_VERSION;
            return true;
        }
        if (!(**cursor == '-' ? take_option(options, &cursor, given)
                              : take_operand(options, *cursor)))
            return false;
    }
    return check_command(options, given);
}
