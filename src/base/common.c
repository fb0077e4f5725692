#include "weft/common.h"

#define TEXT(number) #number
#define VERSION(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

static const char *const status_names[] = {
    [WEFT_OK] = "WEFT_OK",
    [WEFT_ERR_ARGUMENT] = "WEFT_ERR_ARGUMENT",
    [WEFT_ERR_RANK] = "WEFT_ERR_RANK",
    [WEFT_ERR_RANGE] = "WEFT_ERR_RANGE",
    [WEFT_ERR_EPOCH] = "WEFT_ERR_EPOCH",
    [WEFT_ERR_TYPE] = "WEFT_ERR_TYPE",
    [WEFT_ERR_OPERATION] = "WEFT_ERR_OPERATION",
    [WEFT_ERR_STATE] = "WEFT_ERR_STATE",
    [WEFT_ERR_HANDLER] = "WEFT_ERR_HANDLER",
    [WEFT_ERR_ATTACH] = "WEFT_ERR_ATTACH",
    [WEFT_ERR_KIND] = "WEFT_ERR_KIND",
    [WEFT_ERR_TRUNCATED] = "WEFT_ERR_TRUNCATED",
    [WEFT_ERR_PENDING] = "WEFT_ERR_PENDING",
    [WEFT_ERR_CALLBACK] = "WEFT_ERR_CALLBACK",
    [WEFT_ERR_SETTING] = "WEFT_ERR_SETTING",
    [WEFT_ERR_NO_MEMORY] = "WEFT_ERR_NO_MEMORY",
    [WEFT_ERR_LIMIT] = "WEFT_ERR_LIMIT",
    [WEFT_ERR_LAUNCHER] = "WEFT_ERR_LAUNCHER",
    [WEFT_ERR_NETWORK] = "WEFT_ERR_NETWORK",
    [WEFT_ERR_MISMATCH] = "WEFT_ERR_MISMATCH",
    [WEFT_ERR_SYSTEM] = "WEFT_ERR_SYSTEM",
    [WEFT_ERR_UNSUPPORTED] = "WEFT_ERR_UNSUPPORTED",
    [WEFT_ERR_PORT] = "WEFT_ERR_PORT",
    [WEFT_ERR_NAME] = "WEFT_ERR_NAME",
    [WEFT_ERR_SPAWN] = "WEFT_ERR_SPAWN",
};

const char *weft_version(void) {
    return VERSION(WEFT_VERSION_MAJOR, WEFT_VERSION_MINOR, WEFT_VERSION_PATCH);
}

const char *weft_status_name(weft_status status) {
    size_t count = sizeof status_names / sizeof *status_names;
    return (size_t)status < count ? status_names[status] : "unknown status";
}
