/* IP addresses and subnets. */
#ifndef WEFT_FABRIC_ADDRESS_H
#define WEFT_FABRIC_ADDRESS_H

#include "weft/common.h"

#include <netinet/in.h>

enum { WEFT_ADDRESS_TEXT = 64 };

/* Sent between ranks as it is. All zero stands for a device that has no IP address. */
struct weft_ip {
    uint8_t version; /* 4 or 6 */
    uint8_t prefix;  /* how many leading bits name the subnet */
    uint8_t bytes[16];
};

union weft_socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* The address alone, with a full prefix. All zero if it is no IP address. */
struct weft_ip weft_ip_from_socket(const struct sockaddr *address);

/* Returns the length of the socket address. */
socklen_t weft_ip_to_socket(const struct weft_ip *ip, uint16_t port,
                            union weft_socket_address *address);

/* Reads "10.1.0.0/16", "fd00::/8" or a single address. */
bool weft_ip_parse(const char *text, struct weft_ip *subnet);

/* Orders addresses, whatever their prefixes. */
int weft_ip_compare(const struct weft_ip *a, const struct weft_ip *b);

bool weft_ip_in_subnet(const struct weft_ip *ip, const struct weft_ip *subnet);
bool weft_ip_is_loopback(const struct weft_ip *ip);

/* An IPv6 link-local address means nothing without the sender's own interface number. */
bool weft_ip_needs_scope(const struct weft_ip *ip);

/* "10.1.0.7/16" and "10.1.0.7:4000". Each returns `text`. */
const char *weft_ip_format(const struct weft_ip *ip, char text[WEFT_ADDRESS_TEXT]);
const char *weft_socket_address_format(const union weft_socket_address *address,
                                       char text[WEFT_ADDRESS_TEXT]);

#endif
