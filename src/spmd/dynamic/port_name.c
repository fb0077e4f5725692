#include "spmd/dynamic/port_name.h"

#include "base/error.h"
#include "boot/pmi_line.h"

#include <stdio.h>
#include <string.h>

static const char version[] = "weft1";

bool weft_port_name_format(const struct weft_port_name *name, char text[WEFT_PORT_NAME_SIZE]) {
    char secrets[2 * sizeof name->secrets + 1], stack[2 * sizeof name->network_stack + 1];
    weft_hex_encode(&name->secrets, sizeof name->secrets, secrets);
    weft_hex_encode(&name->network_stack, sizeof name->network_stack, stack);
    int length = snprintf(text, WEFT_PORT_NAME_SIZE, "%s-%s-%s", version, secrets, stack);
    for (size_t i = 0; i < name->count && length < WEFT_PORT_NAME_SIZE; i++) {
        char ip[WEFT_ADDRESS_TEXT];
        weft_ip_format(&name->addresses[i].ip, ip);
        length += snprintf(text + length, (size_t)(WEFT_PORT_NAME_SIZE - length), ",%.*s+%u",
                           (int)strcspn(ip, "/"), ip, name->addresses[i].port);
    }
    return length < WEFT_PORT_NAME_SIZE;
}

static bool parse_address(char *text, struct weft_port_address *address) {
    long port;
    if (!weft_ip_parse(strsep(&text, "+"), &address->ip) ||
        !weft_parse_decimal(text, 1, UINT16_MAX, &port))
        return false;
    address->port = (uint16_t)port;
    return true;
}

static bool parse(char *rest, struct weft_port_name *name) {
    if (strcmp(strsep(&rest, "-"), version) != 0 || !rest ||
        !weft_hex_decode(strsep(&rest, "-"), &name->secrets, sizeof name->secrets) || !rest ||
        !weft_hex_decode(strsep(&rest, ","), &name->network_stack, sizeof name->network_stack))
        return false;
    while (rest && name->count < WEFT_PORT_ADDRESSES)
        if (!parse_address(strsep(&rest, ","), &name->addresses[name->count++])) return false;
    return !rest && name->count > 0;
}

weft_status weft_port_name_parse(const char *text, struct weft_port_name *name) {
    if (!text) return weft_fail(WEFT_ERR_PORT, "the port's name is null");
    *name = (struct weft_port_name){0};
    char copy[WEFT_PORT_NAME_SIZE];
    /* A name that was read from a file may still have its newline. */
    int length = snprintf(copy, sizeof copy, "%.*s", (int)strcspn(text, " \r\n"), text);
    if (length < WEFT_PORT_NAME_SIZE && parse(copy, name)) return WEFT_OK;
    return weft_fail(WEFT_ERR_PORT, "\"%.6s...\" is not the name of a port of this version of Weft",
                     text);
}
