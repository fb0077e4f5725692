/* Breaks the strict provider's rules, one in each case, and shows the liberties that it takes. */
#include "base/settings.h"
#include "providers/rails.h"

#include <rdma/fi_rma.h>
#include <stdio.h>
#include <string.h>

enum { BYTES = 64, QUEUE = 16 };

static struct weft_rail rail;
static char memory[4 * QUEUE][BYTES];
static struct fi_context2 contexts[4 * QUEUE];

static struct weft_rail_registration *register_memory(size_t bytes, uint64_t access) {
    struct weft_rail_registration *registration;
    REQUIRE(weft_rail_register(&rail, memory, bytes, access, &registration) == 0);
    return registration;
}

static void *open_and_register(void) {
    open_rail(&rail, 1);
    return register_memory(sizeof memory, FI_SEND | FI_RECV | FI_READ | FI_WRITE)->descriptor;
}

static void post_receive(void *buffer, void *descriptor, void *context) {
    while (fi_recv(rail.ep, buffer, BYTES, descriptor, FI_ADDR_UNSPEC, context) == -FI_EAGAIN)
        continue;
}

static void inject_byte(char byte) {
    while (fi_inject(rail.ep, &byte, 1, 0) == -FI_EAGAIN) fi_cq_read(rail.cq, NULL, 0);
}

static size_t await_context(void) {
    struct fi_cq_msg_entry entry;
    while (fi_cq_read(rail.cq, &entry, 1) != 1) continue;
    return (size_t)((struct fi_context2 *)entry.op_context - contexts);
}

static void no_descriptor(void) {
    open_and_register();
    post_receive(memory, NULL, contexts);
}

static void beyond_region(void) {
    open_rail(&rail, 1);
    post_receive(memory, register_memory(BYTES - 1, FI_RECV)->descriptor, contexts);
}

static void wrong_access(void) {
    open_rail(&rail, 1);
    post_receive(memory, register_memory(BYTES, FI_SEND)->descriptor, contexts);
}

static void unbound_region(void) {
    struct fid_mr *region;
    open_rail(&rail, 1);
    REQUIRE(fi_mr_reg(rail.domain, memory, BYTES, FI_RECV, 0, 1, 0, &region, NULL) == 0);
    REQUIRE(fi_mr_key(region) == FI_KEY_NOTAVAIL);
    post_receive(memory, fi_mr_desc(region), contexts);
}

static void endpoint_first(void) {
    open_and_register();
    fi_close(&rail.ep->fid);
}

static void no_context(void) { post_receive(memory, open_and_register(), NULL); }

static void shared_context(void) {
    void *descriptor = open_and_register();
    post_receive(memory[0], descriptor, contexts);
    post_receive(memory[1], descriptor, contexts);
}

static void short_context(void) {
    post_receive(memory, open_and_register(), contexts);
    memset((char *)contexts + sizeof(struct fi_context), 0, 1);
    inject_byte(1);
    await_context();
}

static void long_inject(void) {
    open_rail(&rail, 1);
    fi_inject(rail.ep, memory, rail.info->tx_attr->inject_size + 1, 0);
}

static void wait_in_vain(void) {
    open_rail(&rail, 1);
    fi_trywait(rail.fabric, &(struct fid *){&rail.cq->fid}, 1);
}

static void unordered_write(void) {
    void *descriptor = open_and_register();
    fi_close(&rail.ep->fid);
    rail.info->tx_attr->msg_order = 0;
    REQUIRE(weft_rail_open_endpoint(&rail, rail.info) == 0);
    transfer(&rail, FI_WRITE, (struct iovec){memory, 1}, descriptor,
             (struct weft_remote_memory){0});
}

static void first_fabric(void) {
    open_rail(&rail, 1);
    struct weft_provider careless = *rail.provider;
    careless.fabric = NULL;
    weft_libfabric.fabric(weft_provider_query(&careless, NULL, 0)->fabric_attr, &rail.fabric, NULL);
}

/* Prints which posts were refused. */
static void refusals(void) {
    void *descriptor = open_and_register();
    size_t posted = 0, refused_with_room = 0;
    for (size_t i = 0; i < 4 * QUEUE; i++) {
        bool taken = fi_recv(rail.ep, memory[i], BYTES, descriptor, 0, &contexts[i]) == 0;
        posted += taken;
        refused_with_room += !taken && posted < QUEUE;
        putchar(taken ? '+' : '-');
    }
    REQUIRE(posted == QUEUE && refused_with_room > 0);
    weft_rail_close(&rail);
}

static void messages_pass(void) {
    void *descriptor = open_and_register();
    for (size_t i = 0; i < QUEUE; i++) post_receive(memory[i], descriptor, &contexts[i]);
    for (int i = 0; i < QUEUE; i++) inject_byte((char)i);
    int in_place = 0;
    for (int i = 0; i < QUEUE; i++) in_place += memory[await_context()][0] == i;
    REQUIRE(in_place < QUEUE);
    weft_rail_close(&rail);
}

/* Each round writes its number and reads it back without waiting. Prints how many reads were old.
 */
static void reads_after_writes(void) {
    void *descriptor = open_and_register();
    struct weft_remote_memory remote =
        weft_rail_remote(&rail, register_memory(1, FI_REMOTE_READ | FI_REMOTE_WRITE), memory);
    struct fi_rma_iov target = {remote.address, 1, remote.keys[0]};
    struct iovec source = {memory[1], 1}, result = {memory[2], 1};
    struct fi_msg_rma put = {&source, &descriptor, 1, 0, &target, 1, &contexts[0], 0};
    struct fi_msg_rma get = {&result, &descriptor, 1, 0, &target, 1, &contexts[1], 0};
    int old = 0;
    for (char round = 1; round < 100; round++) {
        memory[1][0] = round;
        while (fi_writemsg(rail.ep, &put, FI_DELIVERY_COMPLETE) == -FI_EAGAIN) continue;
        while (fi_readmsg(rail.ep, &get, 0) == -FI_EAGAIN) continue;
        await_context();
        await_context();
        old += memory[2][0] != round;
    }
    printf("%d old\n", old);
    weft_rail_close(&rail);
}

int main(int argc, char **argv) {
    static const struct named_case cases[] = {{"no_descriptor", no_descriptor},
                                              {"beyond_region", beyond_region},
                                              {"wrong_access", wrong_access},
                                              {"unbound_region", unbound_region},
                                              {"endpoint_first", endpoint_first},
                                              {"no_context", no_context},
                                              {"shared_context", shared_context},
                                              {"short_context", short_context},
                                              {"long_inject", long_inject},
                                              {"wait_in_vain", wait_in_vain},
                                              {"unordered_write", unordered_write},
                                              {"first_fabric", first_fabric},
                                              {"refusals", refusals},
                                              {"messages_pass", messages_pass},
                                              {"reads_after_writes", reads_after_writes},
                                              {0}};
    REQUIRE(weft_settings_load() == WEFT_OK);
    return run_cases(argc, argv, cases);
}
