#include "providers/rails.h"

#include "base/error.h"

#include <rdma/fi_cm.h>
#include <rdma/fi_rma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void require(bool holds, const char *text, const char *file, int line) {
    if (holds) return;
    fprintf(stderr, "%s:%d: %s does not hold; last error: %s\n", file, line, text,
            weft_error_detail());
    _Exit(1);
}

void open_rail(struct weft_rail *rail, int ranks) {
    struct weft_fabric_config config = {.ranks.size = ranks, .one_machine = true, .host = "here"};
    struct weft_survey survey;
    REQUIRE(weft_libfabric_begin_setup(ranks) == WEFT_OK);
    REQUIRE(weft_survey_take(&config, &survey) == WEFT_OK);
    const struct weft_provider *provider = &weft_providers[__builtin_ctz(survey.providers)];
    const struct weft_device *device = survey.devices;
    while (device->medium != provider->medium) REQUIRE(++device < survey.devices + survey.count);
    REQUIRE(weft_rail_open(rail, provider, device, &config) == WEFT_OK);
    weft_libfabric_end_setup();

    union weft_rail_address own;
    REQUIRE(fi_getname(&rail->ep->fid, &own, &(size_t){sizeof own}) == 0);
    REQUIRE(fi_av_insert(rail->av, &own, 1, &(fi_addr_t){0}, 0, NULL) == 1);
}

void transfer(struct weft_rail *rail, uint64_t kind, struct iovec local, void *descriptor,
              struct weft_remote_memory remote) {
    struct fi_context2 context;
    struct fi_rma_iov target = {remote.address, local.iov_len, remote.keys[0]};
    struct fi_msg_rma message = {&local, &descriptor, 1, 0, &target, 1, &context, 0};
    struct fi_cq_msg_entry entry;
    ssize_t result;
    while ((result = kind == FI_READ
                         ? fi_readmsg(rail->ep, &message, FI_COMPLETION)
                         : fi_writemsg(rail->ep, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE)) ==
           -FI_EAGAIN)
        REQUIRE(fi_cq_read(rail->cq, &entry, 1) == -FI_EAGAIN);
    REQUIRE(result == 0);
    while ((result = fi_cq_read(rail->cq, &entry, 1)) == -FI_EAGAIN) continue;
    REQUIRE(result == 1 && entry.op_context == &context);
}

int run_cases(int argc, char **argv, const struct named_case *cases) {
    for (int i = 0; argc == 1 && cases[i].name; i++) cases[i].run();
    for (int i = 1; i < argc; i++) {
        const struct named_case *found = cases;
        while (found->name && strcmp(found->name, argv[i]) != 0) found++;
        REQUIRE(found->name);
        found->run();
    }
    return 0;
}
