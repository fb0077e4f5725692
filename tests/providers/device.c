/* Rails on a real RDMA device. */
#include "base/settings.h"
#include "fabric/gid.h"
#include "fabric/presets.h"
#include "providers/rails.h"

#include <stdio.h>
#include <stdlib.h>

static struct weft_rail rail;

static void huge_job(void) {
    enum { RANKS = 100000 };
    open_rail(&rail, RANKS);
    printf("universe %zu\n", weft_presets_universe(RANKS));
    weft_rail_close(&rail);
}

/* The trial of a port without an address, here on one that has an address and so must pass. */
static void trial(void) {
    open_rail(&rail, 1);
    weft_rail_close(&rail);
    REQUIRE(weft_gid_works(rail.provider, &rail.device, &(struct weft_fabric_config){.host = ""}));
}

/* By now the presets have left the environment. */
static void reopened(void) {
    open_rail(&rail, 1);
    REQUIRE(!getenv("FI_OFI_RXM_USE_SRX"));
    fi_close(&rail.ep->fid);
    REQUIRE(weft_rail_open_endpoint(&rail, rail.info) == 0);
    REQUIRE(system("rdma resource show srq") == 0); // NOLINT(cert-env33-c)
    weft_rail_close(&rail);
}

int main(int argc, char **argv) {
    static const struct named_case cases[] = {
        {"huge_job", huge_job}, {"trial", trial}, {"reopened", reopened}, {0}};
    REQUIRE(weft_settings_load() == WEFT_OK);
    return run_cases(argc, argv, cases);
}
