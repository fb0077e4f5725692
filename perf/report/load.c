/* Reading a run that was saved as JSON. */
#include "report/run.h"
#include "support.h"

#ifdef HAVE_JANSSON

#include <jansson.h>
#include <string.h>

static bool read_value(const json_t *value, const struct field *field, void *to) {
    if (field->kind == FIELD_TEXT) {
        if (!json_is_string(value) || json_string_length(value) >= field->size) return false;
        memcpy(to, json_string_value(value), json_string_length(value) + 1);
    } else if (field->kind == FIELD_COUNT) {
        if (!json_is_integer(value) || json_integer_value(value) < 0) return false;
        *(uint64_t *)to = (uint64_t)json_integer_value(value);
    } else {
        double number = json_number_value(value);
        if (!json_is_number(value) || (number != 0 && number < 1e-18) || number > 1e18)
            return false;
        *(double *)to = number;
    }
    return true;
}

/* Returns the name of the first field that is missing or wrong, or null. */
static const char *read_members(const json_t *object, const struct field *fields, void *owner) {
    for (const struct field *field = fields; field->name; field++)
        if (!read_value(json_object_get(object, field->name), field, (char *)owner + field->offset))
            return field->name;
    return NULL;
}

void run_load(const char *path, struct run *run) {
    json_error_t error;
    json_t *root = json_load_file(path, 0, &error);
    if (!root && error.line < 0) die("%s", error.text);
    if (!root) die("%s:%d: not a run saved as JSON: %s", path, error.line, error.text);

    const char *format = json_string_value(json_object_get(root, "format"));
    const json_t *results = json_object_get(root, "results");
    if (!format || strcmp(format, "weft-perf") != 0) die("%s was not saved by weft-perf", path);
    json_int_t version = json_integer_value(json_object_get(root, "format_version"));
    if (version != RUN_FORMAT_VERSION)
        die("%s has format version %lld; this weft-perf reads version %d", path, (long long)version,
            RUN_FORMAT_VERSION);

    const char *bad = json_is_array(results) ? read_members(root, run_fields, run) : "results";
    if (bad) die("%s: \"%s\" is missing or has a wrong value", path, bad);
    for (size_t i = 0; i < json_array_size(results); i++) {
        struct result result = {0};
        bad = read_members(json_array_get(results, i), result_fields, &result);
        if (bad) die("%s: result %zu: \"%s\" is missing or has a wrong value", path, i + 1, bad);
        run_add(run, &result);
    }
    json_decref(root);
}

#else

void run_load(const char *path, struct run *run) {
    (void)run;
    die("cannot read %s: this weft-perf was built without the JSON library Jansson", path);
}

#endif
