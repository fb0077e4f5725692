#include "rank.h"

#include "base/error.h"
#include "base/log.h"
#include "base/settings.h"
#include "data/kernels.h"
#include "dispatch/dispatch.h"
#include "dispatch/internal.h"
#include "fuzz.h"
#include "rma/window/mapping.h"
#include "rma/window/parts.h"
#include "spmd/exit_protocol.h"
#include "spmd/layers.h"
#include "team/team.h"
#include "wire.h"

#include <sys/mman.h>
#include <unistd.h>

#define OK(call) REQUIRE((call) == WEFT_OK)

enum { MOST_BUFFERS = 64, FENCE = 65536, UNTOUCHED = 0xa5 };
enum { SMALL_LIMITS = 1, QUEUES_ONLY = 2, LOCKS_ITSELF = 4 };

static struct {
    weft_window *windows[WINDOWS];
    weft_layout *strided; /* two of every four bytes */
    void *buffers[MOST_BUFFERS];
    weft_request *requests[MOST_BUFFERS]; /* by their buffers */
    size_t buffer_count;
    struct weft_exit_protocol exit;
    bool is_ready[RANKS];
} rank;

/* The dynamic window has the first and the last PART bytes of this page. Its neighbours cannot be
 * touched, and its address is the same in each run, because frames name it. */
static char *page;
static size_t page_size;

static void map_page(void) {
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    char *area = mmap((void *)(0x50000000 - FENCE), 3 * (size_t)FENCE, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(area != MAP_FAILED);
    page = area + FENCE;
    REQUIRE(mprotect(page, page_size, PROT_READ | PROT_WRITE) == 0);
}

static void *new_buffer(size_t bytes) {
    void *buffer = rank.buffers[rank.buffer_count++] = calloc(weft_max(bytes, 1), 1);
    REQUIRE(buffer != NULL);
    return buffer;
}

static weft_request **last_request(void) { return &rank.requests[rank.buffer_count - 1]; }

struct weft_rank_map *rank_map_of_size(int size) {
    int *peers = malloc((size_t)size * sizeof *peers);
    REQUIRE(peers != NULL);
    for (int i = 0; i < size; i++) peers[i] = i < RANKS ? i : RANKS - 1;
    struct weft_rank_map *map = weft_rank_map_new(peers, size, &weft_call_worker()->job);
    REQUIRE(map != NULL);
    free(peers);
    return map;
}

/* The steps of rma/window/create.c, with the other ranks' offers and parts made up. */
weft_window *rank_start_window(weft_window_kind kind, struct weft_rank_map *map, size_t bytes,
                               bool has_rdma) {
    weft_window *window;
    OK(weft_window_new(weft_call_worker(), map, &window));
    window->kind = kind;
    window->locks.gate.serial = window->worker->rma->windows.made;
    struct weft_target *own = weft_own_part(window);
    own->memory = kind == WEFT_WINDOW_CREATED ? new_buffer(bytes) : NULL;
    own->size = kind == WEFT_WINDOW_DYNAMIC ? UINT64_MAX : bytes;
    own->unit = 1;
    OK(weft_window_find_neighbours(window));
    struct weft_part_offer offers[RANKS];
    for (int i = 0; i < RANKS; i++) offers[i] = (struct weft_part_offer){kind, .size = own->size};
    OK(weft_window_make_segment(window, offers));
    OK(weft_window_map(window, offers, 0));
    struct weft_part_info part = weft_parts_offer(window);
    part.is_registered = has_rdma;
    for (int i = 0; i < window->size; i++) window->parts[i] = part;
    return window;
}

weft_window *rank_make_window(weft_window_kind kind, int size, size_t bytes, bool has_rdma) {
    weft_worker_enter(weft_call_worker());
    struct weft_rank_map *map = rank_map_of_size(size);
    weft_window *window = rank_start_window(kind, map, bytes, has_rdma);
    weft_rank_map_release(map);
    weft_parts_adopt(window);
    weft_worker_leave(weft_call_worker());
    return window;
}

static void start_operations(weft_window *window) {
    static const int64_t one = 1;
    void *result = new_buffer(16);
    OK(weft_get_shaped(window, REMOTE_RANK, 0, (weft_shape){8, NULL}, result,
                       (weft_shape){4, rank.strided}, last_request()));
    OK(weft_progress());
    OK(weft_put(window, REMOTE_RANK, 8, &one, sizeof one));
    OK(weft_fetch_and_op(window, REMOTE_RANK, 16, &one, new_buffer(8), WEFT_INT64, WEFT_SUM));
    OK(weft_progress());
}

static void open_epochs(unsigned variant) {
    static const int others[] = {REMOTE_RANK, REMOTE_RANK + 1};
    weft_window **windows = rank.windows;
    OK(weft_window_attach(windows[DYNAMIC], page, PART));
    OK(weft_window_attach(windows[DYNAMIC], page + page_size - PART, PART));
    OK(weft_post(windows[POSTED], others, 2, 0));
    OK(weft_start(windows[POSTED], others, 2, 0));
    OK(weft_lock_all(windows[ALLOCATED], 0));
    OK(weft_lock_all(windows[DYNAMIC], WEFT_NO_CHECK));
    if (variant & LOCKS_ITSELF) OK(weft_lock(windows[CREATED], 0, WEFT_LOCK_EXCLUSIVE, 0));
    /* Last, because another lock call would wait for this one's answer. */
    OK(weft_lock(windows[CREATED], REMOTE_RANK, WEFT_LOCK_EXCLUSIVE, 0));
    for (int i = 0; i < SHARED; i++) start_operations(windows[i]);
}

/* The reply reads every byte that the message claims to have. */
static void echo(const weft_am *message, void *context) {
    (void)context;
    REQUIRE(message->argument_count <= WEFT_AM_MAX_ARGUMENTS);
    if (message->is_reply) {
        free(take_copy(&(struct input){message->payload, message->payload_size},
                       message->payload_size, 0));
        return;
    }
    OK(weft_am_reply(message, 0, message->arguments, message->argument_count, message->payload,
                     message->payload_size));
}

void rank_register_handler(unsigned id) {
    OK(weft_am_register(id, echo, NULL, id % 2 ? WEFT_AM_ANY_THREAD : 0));
}

void rank_post_receive(int source, int tag, size_t count, bool strided) {
    if (rank.buffer_count == MOST_BUFFERS) return;
    void *data = new_buffer(strided ? 4 * count : count);
    OK(weft_receive_start(weft_world(), source, tag, data, count, strided ? rank.strided : NULL,
                          last_request()));
}

void rank_start_send(int target, size_t count, bool strided) {
    if (rank.buffer_count == MOST_BUFFERS) return;
    void *data = new_buffer(strided ? 4 * count : count);
    OK(weft_send_start(weft_world(), target, 0, data, count, strided ? rank.strided : NULL,
                       WEFT_SEND_SYNCHRONOUS, last_request()));
}

void rank_cancel(unsigned request) {
    if (rank.requests[request % MOST_BUFFERS])
        weft_request_cancel(rank.requests[request % MOST_BUFFERS]);
}

void rank_start_collectives(void) {
    if (rank.buffer_count + 2 > MOST_BUFFERS) return;
    void *data = new_buffer(16);
    OK(weft_allreduce_start(weft_world(), data, data, 2, WEFT_INT64, WEFT_SUM, last_request()));
    data = new_buffer(16);
    OK(weft_broadcast_start(weft_world(), REMOTE_RANK, data, 16, last_request()));
}

static void send_exit_message(int peer, struct weft_exit_message message) {
    weft_record_send(weft_endpoint_to(weft_call_worker(), peer), WEFT_KINDS_JOB, &message,
                     sizeof message);
}

/* The protocol without its threads, which would end the process. */
static enum weft_verdict receive_exit_message(struct weft_endpoint *source, const void *data,
                                              size_t size) {
    return weft_exit_receive(&rank.exit, source->peer, data, size) ? WEFT_HANDLED : WEFT_MALFORMED;
}

static void choose_settings(unsigned variant) {
    static struct weft_settings defaults;
    if (!page) {
        map_page();
        weft_kernels_select();
        weft_set_fatal_hook(abort);
        defaults = weft_settings;
    }
    weft_settings = defaults;
    weft_settings.log_level = WEFT_LOG_ERROR;
    weft_settings.shm_direct = !(variant & QUEUES_ONLY);
    weft_settings.lock_gate = false; /* no other rank would answer; they can still use the gate */
    if (!(variant & SMALL_LIMITS)) return;
    weft_settings.network_depth = 4;
    weft_settings.lock_queue_entries = 2;
    weft_settings.lock_queue_memory = 32;
    weft_settings.unmatched_memory = 512;
    weft_settings.eager_threshold = 16;
}

static void go_on(const struct weft_endpoint *lost) { (void)lost; }

static void start_idle(unsigned variant) {
    static const int node_of[RANKS] = {0, 0, 1, 1};
    static const weft_window_kind kinds[WINDOWS] = {WEFT_WINDOW_ALLOCATED, WEFT_WINDOW_CREATED,
                                                    WEFT_WINDOW_DYNAMIC, WEFT_WINDOW_CREATED,
                                                    WEFT_WINDOW_SHARED};
    choose_settings(variant);
    wire_open();
    memset(&rank, 0, sizeof rank);
    memset(page, UNTOUCHED, page_size);
    rank.exit = (struct weft_exit_protocol){0, RANKS, send_exit_message, .is_ready = rank.is_ready};
    OK(weft_worker_start(weft_call_worker(),
                         &(struct weft_worker_config){{0, RANKS, .node_of = node_of},
                                                      &wire.node,
                                                      &wire.network,
                                                      .oversubscribed = true,
                                                      .on_loss = go_on}));
    weft_worker_enter(weft_call_worker());
    OK(weft_layers_start(weft_call_worker()));
    weft_record_register(weft_call_worker(), WEFT_KINDS_JOB,
                         (struct weft_record_kind){WEFT_LANE_CONTROL, true, receive_exit_message});
    weft_worker_leave(weft_call_worker());
    for (int i = 0; i < WINDOWS; i++)
        rank.windows[i] =
            rank_make_window(kinds[i], i == SHARED ? REMOTE_RANK : RANKS, PART, false);
    OK(weft_layout_resized(weft_layout_of(WEFT_INT16), 0, 4, &rank.strided));
    rank_register_handler(0);
    rank_register_handler(1);
}

void rank_start_idle(void) { start_idle(0); }

void rank_start(unsigned variant) {
    start_idle(variant);
    open_epochs(variant);
}

/* Finalize leaves nothing unsent, and the layers rely on that when they stop. */
static void send_everything(void) {
    struct weft_worker *worker = weft_call_worker();
    wire.is_full = false;
    for (bool worked = true; worked || worker->outbox.stalled.first;) {
        for (int peer = 0; peer < RANKS; peer++)
            if (!weft_endpoint_to(worker, peer)->loss)
                memset(worker->endpoints[peer]->credits, (int)weft_settings.network_depth,
                       WEFT_CREDITED_LANES);
        worked = weft_poll(worker);
    }
}

static bool is_all(unsigned char value, const char *bytes, size_t size) {
    return (unsigned char)bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0;
}

void rank_stop(void) {
    weft_worker_enter(weft_call_worker());
    send_everything();
    /* These bytes are no part of a window, and ASan cannot tell. */
    REQUIRE(is_all(UNTOUCHED, page + PART, page_size - 2 * (size_t)PART));
    REQUIRE(is_all(0, weft_own_part(rank.windows[ALLOCATED])->memory - PART, PART));
    REQUIRE(is_all(0, weft_own_part(rank.windows[SHARED])->memory - PART, PART));
    REQUIRE(is_all(0, rank.windows[SHARED]->targets[1].memory, PART));
    weft_layers_stop(weft_call_worker());
    weft_worker_leave(weft_call_worker());
    weft_worker_stop(weft_call_worker());
    OK(weft_layout_free(&rank.strided));
    while (rank.buffer_count > 0) free(rank.buffers[--rank.buffer_count]);
}

enum weft_verdict rank_deliver(int source, unsigned kind, const void *data, size_t size) {
    struct weft_worker *worker = weft_call_worker();
    weft_worker_enter(worker);
    enum weft_verdict verdict =
        worker->kinds[kind].handle(weft_endpoint_to(worker, source), data, size);
    weft_worker_leave(worker);
    return verdict;
}
