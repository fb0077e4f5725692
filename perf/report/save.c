/* Writing CSV and JSON. */
#include "report/run.h"

#include <inttypes.h>
#include <string.h>

typedef void text_writer(FILE *out, const char *text);

static void write_csv_text(FILE *out, const char *text) {
    bool looks_like_formula = *text && strchr("=+-@\t\r", *text);
    bool quoted = strpbrk(text, ",;\"\r\n");
    if (quoted) fputc('"', out);
    if (looks_like_formula) fputc('\'', out);
    for (; *text; text++) {
        if (*text == '"') fputc('"', out);
        fputc(*text, out);
    }
    if (quoted) fputc('"', out);
}

/* Bytes past ASCII need not be valid UTF-8, which JSON demands, so they become question marks. */
static void write_json_text(FILE *out, const char *text) {
    fputc('"', out);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c > '~')
            fputc('?', out);
        else if (*c < ' ')
            fprintf(out, "\\u%04x", *c);
        else
            fprintf(out, *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
    }
    fputc('"', out);
}

static void write_value(FILE *out, const struct field *field, const void *owner,
                        text_writer *write_text) {
    const void *value = (const char *)owner + field->offset;
    if (field->kind == FIELD_TEXT) write_text(out, value);
    if (field->kind == FIELD_COUNT) fprintf(out, "%" PRIu64, *(const uint64_t *)value);
    if (field->kind == FIELD_REAL) fprintf(out, "%.6g", *(const double *)value);
}

void write_csv(FILE *out, const struct run *run) {
    for (const struct field *field = result_fields; field->name; field++)
        fprintf(out, "%s,", field->name);
    fputs("format_version\n", out);
    for (size_t i = 0; i < run->count; i++) {
        for (const struct field *field = result_fields; field->name; field++) {
            write_value(out, field, &run->results[i], write_csv_text);
            fputc(',', out);
        }
        fprintf(out, "%d\n", RUN_FORMAT_VERSION);
    }
}

static void write_members(FILE *out, const struct field *fields, const void *owner,
                          const char *separator) {
    for (const struct field *field = fields; field->name; field++) {
        fprintf(out, "%s\"%s\": ", field == fields ? "" : separator, field->name);
        write_value(out, field, owner, write_json_text);
    }
}

void write_json(FILE *out, const struct run *run) {
    fprintf(out, "{\n  \"format\": \"weft-perf\",\n  \"format_version\": %d,\n  ",
            RUN_FORMAT_VERSION);
    write_members(out, run_fields, run, ",\n  ");
    fputs(",\n  \"results\": [", out);
    for (size_t i = 0; i < run->count; i++) {
        fputs(i ? ",\n    {" : "\n    {", out);
        write_members(out, result_fields, &run->results[i], ", ");
        fputc('}', out);
    }
    fputs("\n  ]\n}\n", out);
}
