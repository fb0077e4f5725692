/* The name of a port: "weft1-SECRETS-STACK,ADDRESS+PORT,...". No I/O. */
#ifndef WEFT_SPMD_DYNAMIC_PORT_NAME_H
#define WEFT_SPMD_DYNAMIC_PORT_NAME_H

#include "fabric/address.h"
#include "weft/process.h"

enum { WEFT_PORT_ADDRESSES = 8, WEFT_SECRET_BYTES = 16 };

struct weft_port_name {
    /* A client says the first and the server the second, so each knows that the other has the name.
     */
    struct {
        uint8_t client[WEFT_SECRET_BYTES];
        uint8_t server[WEFT_SECRET_BYTES];
    } secrets;
    uint64_t network_stack; /* of the server; where it is the same, loopback leads there */
    size_t count;
    struct weft_port_address {
        struct weft_ip ip;
        uint16_t port;
    } addresses[WEFT_PORT_ADDRESSES];
};

/* False if it does not fit. */
bool weft_port_name_format(const struct weft_port_name *name, char text[WEFT_PORT_NAME_SIZE]);

/* Fails with WEFT_ERR_PORT, without repeating the text, which may be nearly a secret. */
weft_status weft_port_name_parse(const char *text, struct weft_port_name *name);

#endif
