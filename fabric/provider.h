/* The providers that Weft knows, and how they differ. */
#ifndef WEFT_FABRIC_PROVIDER_H
#define WEFT_FABRIC_PROVIDER_H

#include "fabric/address.h"
#include "fabric/library.h"

/* What a provider runs over. Providers of one medium share their devices. */
enum weft_medium {
    WEFT_MEDIUM_VERBS,
    WEFT_MEDIUM_TCP,
    WEFT_MEDIUM_SLINGSHOT,
    WEFT_MEDIUM_EFA,
    WEFT_MEDIUM_OTHER, /* of the one provider that WEFT_PROVIDER names */
    WEFT_MEDIA
};

struct weft_provider {
    const char *name;   /* libfabric's; null for whichever other one WEFT_PROVIDER names */
    const char *family; /* a shorter name that WEFT_PROVIDER may give */
    const char *fabric; /* null, or the only one of the provider's fabrics that will do */
    enum weft_medium medium;
    size_t max_frame; /* that a rank can receive, whatever the size of its job */
    /* Of a direct transfer. Frames to the peer queue behind the pieces that are under way. */
    size_t max_piece;
    /* 0, or the size from which a frame's data had best be sent from where they are. */
    size_t loan_threshold;
    /* The size from which a direct transfer beats frames, unless WEFT_DIRECT_THRESHOLD is set. */
    size_t direct_threshold;
    /* Before this version of libfabric, fi_trywait does nothing and a wait set must do its job. */
    uint32_t trywait_since;
    /* The adapter serves reads and writes, so they need nothing of the target's CPU. */
    bool has_hardware_rdma;
    /* It keeps one connection to each peer and makes a broken one again, and an endpoint can be
     * closed and opened again at the same address. */
    bool has_connections;
    /* Registered memory is locked, so registering is slow and counts against `ulimit -l`. */
    bool pins_memory;
    /* Its queue may have a descriptor, but that stays silent unless a thread of its own runs. */
    bool has_silent_descriptor;
    /* Neither a write's completion nor a later read shows that it is in memory. */
    bool lacks_safe_writes;
    /* A write completes at the adapter, so only a read after it shows that it is in memory. */
    bool confirm_puts;
    /* The target's CPU takes in writes. An event for each piece keeps it from falling asleep. */
    bool announce_puts;
    /* A frame takes its receive buffer with its first byte, and keeps it if its sender stops. */
    bool receives_in_place;
};

enum { WEFT_PROVIDERS = 9 };

/* Best first. */
extern const struct weft_provider weft_providers[WEFT_PROVIDERS];

/* The largest frame that a job of this many ranks sends. */
size_t weft_provider_frame(const struct weft_provider *provider, int ranks);

/* Whether this value of WEFT_PROVIDER allows the provider. */
bool weft_provider_is_allowed(const struct weft_provider *provider, const char *setting);

/* The provider's devices, or with `source` the way to listen there. Null if there is none; the
 * caller frees the list. */
struct fi_info *weft_provider_query(const struct weft_provider *provider,
                                    const struct weft_ip *source, uint16_t port);

/* Whether an entry of that list has IP addresses. */
bool weft_provider_uses_ip(const struct fi_info *info);

#endif
