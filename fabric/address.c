#include "fabric/address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct weft_ip weft_ip_from_socket(const struct sockaddr *address) {
    struct weft_ip ip = {0};
    if (address && address->sa_family == AF_INET) {
        ip = (struct weft_ip){.version = 4, .prefix = 32};
        memcpy(ip.bytes, &((const struct sockaddr_in *)address)->sin_addr, 4);
    } else if (address && address->sa_family == AF_INET6) {
        ip = (struct weft_ip){.version = 6, .prefix = 128};
        memcpy(ip.bytes, &((const struct sockaddr_in6 *)address)->sin6_addr, 16);
    }
    return ip;
}

socklen_t weft_ip_to_socket(const struct weft_ip *ip, uint16_t port,
                            union weft_socket_address *address) {
    memset(address, 0, sizeof *address);
    if (ip->version == 4) {
        address->v4.sin_family = AF_INET;
        address->v4.sin_port = htons(port);
        memcpy(&address->v4.sin_addr, ip->bytes, 4);
        return sizeof address->v4;
    }
    address->v6.sin6_family = AF_INET6;
    address->v6.sin6_port = htons(port);
    memcpy(&address->v6.sin6_addr, ip->bytes, 16);
    return sizeof address->v6;
}

bool weft_ip_parse(const char *text, struct weft_ip *subnet) {
    char address[INET6_ADDRSTRLEN] = "";
    size_t length = strcspn(text, "/");
    if (length >= sizeof address) return false;
    memcpy(address, text, length);

    bool is_v6 = strchr(address, ':');
    *subnet = (struct weft_ip){.version = is_v6 ? 6 : 4, .prefix = is_v6 ? 128 : 32};
    if (inet_pton(is_v6 ? AF_INET6 : AF_INET, address, subnet->bytes) != 1) return false;
    if (!text[length]) return true;

    char *end;
    const char *digits = text + length + 1;
    unsigned long prefix = strtoul(digits, &end, 10);
    if (!isdigit((unsigned char)*digits) || *end || prefix > subnet->prefix) return false;
    subnet->prefix = (uint8_t)prefix;
    return true;
}

int weft_ip_compare(const struct weft_ip *a, const struct weft_ip *b) {
    if (a->version != b->version) return a->version - b->version;
    return memcmp(a->bytes, b->bytes, sizeof a->bytes);
}

bool weft_ip_in_subnet(const struct weft_ip *ip, const struct weft_ip *subnet) {
    if (ip->version != subnet->version || subnet->prefix > 8 * sizeof ip->bytes) return false;
    size_t whole = subnet->prefix / 8U;
    unsigned rest = subnet->prefix % 8U;
    if (memcmp(ip->bytes, subnet->bytes, whole) != 0) return false;
    return rest == 0 || (ip->bytes[whole] ^ subnet->bytes[whole]) >> (8 - rest) == 0;
}

bool weft_ip_is_loopback(const struct weft_ip *ip) {
    if (ip->version == 4) return ip->bytes[0] == 127;
    return ip->version == 6 && memcmp(ip->bytes, &in6addr_loopback, sizeof ip->bytes) == 0;
}

bool weft_ip_needs_scope(const struct weft_ip *ip) {
    static const struct weft_ip link_local = {.version = 6, .prefix = 10, .bytes = {0xfe, 0x80}};
    return weft_ip_in_subnet(ip, &link_local);
}

const char *weft_ip_format(const struct weft_ip *ip, char text[WEFT_ADDRESS_TEXT]) {
    char address[INET6_ADDRSTRLEN];
    inet_ntop(ip->version == 4 ? AF_INET : AF_INET6, ip->bytes, address, sizeof address);
    if (ip->version) {
        snprintf(text, WEFT_ADDRESS_TEXT, "%s/%u", address, ip->prefix);
    } else {
        snprintf(text, WEFT_ADDRESS_TEXT, "no IP address");
    }
    return text;
}

const char *weft_socket_address_format(const union weft_socket_address *address,
                                       char text[WEFT_ADDRESS_TEXT]) {
    char host[INET6_ADDRSTRLEN];
    if (address->any.sa_family == AF_INET) {
        inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof host);
        snprintf(text, WEFT_ADDRESS_TEXT, "%s:%u", host, ntohs(address->v4.sin_port));
    } else {
        inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof host);
        snprintf(text, WEFT_ADDRESS_TEXT, "[%s]:%u", host, ntohs(address->v6.sin6_port));
    }
    return text;
}
