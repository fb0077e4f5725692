/* The hand-over between processes that differ in user, pid namespace or free descriptors. Each test
 * forks before it has threads. */
#include "base/unit.h"
#include "shm/local_exchange.h"
#include "shm/node.h"
#include "shm/shm.h"
#include "shm/single_copy.h"

#include <errno.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOBODY = 65534, SKIPPED = 77 };

static struct {
    pid_t pid;
    int channel;
    struct weft_shm_contact contact;
} owner;

static void offer_until_closed(int channel, void (*once_open)(void)) {
    struct weft_transport *transport;
    struct weft_shm_address address;
    char end;
    if (weft_shm_open(0, 1, -1, &transport, &address) != WEFT_OK) _exit(1);
    if (once_open) once_open();
    _exit(write(channel, &address, sizeof address) < 0 || read(channel, &end, 1) != 0);
}

static void stop_owner(void) {
    int status;
    close(owner.channel);
    waitpid(owner.pid, &status, 0);
    if (WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED) skip();
    assert_int_equal(status, 0);
}

/* Starts a process that runs `first`, opens a transport and runs `once_open`. */
static void start_owner(void (*first)(void), void (*once_open)(void)) {
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
    owner.pid = fork();
    if (owner.pid == 0) {
        close(ends[0]);
        if (first) first();
        offer_until_closed(ends[1], once_open);
    }
    close(ends[1]);
    owner.channel = ends[0];
    if (read(owner.channel, &owner.contact, sizeof owner.contact) > 0) return;
    stop_owner();
    fail();
}

static int fetch_queue(void) {
    int descriptor;
    int error = weft_handover_fetch(&owner.contact.handover, WEFT_QUEUE_SEGMENT, &descriptor);
    if (!error) close(descriptor);
    return error;
}

static int call_owner(void) {
    struct sockaddr_un name;
    socklen_t length = weft_handover_socket_name(&owner.contact.handover, &name);
    int connection = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    assert_int_equal(connect(connection, (struct sockaddr *)&name, length), 0);
    return connection;
}

/* Asks with the right secret but without the library's own check of the owner's user. */
static bool is_answered(int connection) {
    struct weft_handover_request request = {owner.contact.handover.secret, WEFT_QUEUE_SEGMENT};
    int answer;
    send(connection, &request, sizeof request, MSG_NOSIGNAL);
    bool answered = recv(connection, &answer, sizeof answer, 0) > 0;
    close(connection);
    return answered;
}

static void become_nobody(void) {
    if (geteuid() != 0 || setuid(NOBODY) != 0) _exit(SKIPPED);
}

static void another_user_is_neither_served_nor_trusted(void **state) {
    (void)state;
    start_owner(become_nobody, NULL);
    assert_false(is_answered(call_owner()));
    assert_int_equal(fetch_queue(), EACCES);
    assert_int_equal(seteuid(NOBODY), 0);
    int error = fetch_queue();
    assert_int_equal(seteuid(0), 0);
    assert_int_equal(error, 0);
    stop_owner();
}

static void a_nodes_name_that_another_user_has_is_passed_over(void **state) {
    (void)state;
    start_owner(become_nobody, NULL);
    struct weft_local_exchange first, second;
    assert_int_equal(weft_local_join(&first, &owner.contact.handover), WEFT_OK);
    assert_int_equal(weft_local_join(&second, &owner.contact.handover), WEFT_OK);
    assert_true(first.is_serving && second.seat == 1);
    weft_local_close(&second);
    weft_local_close(&first);
    stop_owner();
}

static void enter_pid_namespace(void) {
    if (unshare(CLONE_NEWPID) != 0) _exit(SKIPPED);
    int status = 0;
    pid_t inside = fork();
    if (inside != 0) _exit(inside < 0 || waitpid(inside, &status, 0) < 0 || status != 0);
}

static void a_pid_from_another_namespace_is_translated(void **state) {
    (void)state;
    pid_t pid;
    start_owner(enter_pid_namespace, NULL);
    assert_int_equal(owner.contact.pid, 1);
    assert_int_equal(fetch_queue(), 0);
    assert_int_equal(weft_handover_identify(&owner.contact.handover, &pid), 0);
    assert_true(pid > 1);
    uint64_t secret = owner.contact.handover.secret;
    assert_false(weft_single_copy_probe(owner.pid, owner.contact.secret_address, secret));
    if (weft_single_copy_probe(getpid(), (uintptr_t)&secret, secret))
        assert_true(weft_single_copy_probe(pid, owner.contact.secret_address, secret));
    stop_owner();
}

static void use_up_descriptors(void) {
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64});
    while (dup(STDERR_FILENO) >= 0) continue;
}

static void an_owner_without_descriptors_still_serves(void **state) {
    (void)state;
    start_owner(NULL, use_up_descriptors);
    assert_int_equal(fetch_queue(), 0);
    assert_int_equal(fetch_queue(), 0);
    stop_owner();
}

/* A server that took its callers in turn would have to drop the first to answer the second. */
static void a_later_caller_is_served_while_a_silent_one_waits(void **state) {
    (void)state;
    start_owner(NULL, NULL);
    int silent = call_owner();
    assert_int_equal(fetch_queue(), 0);
    assert_true(is_answered(silent));
    stop_owner();
}

static void fetch_behind_silent_callers(void (*once_open)(void)) {
    int silent[2 * WEFT_HANDOVER_CALLERS];
    start_owner(NULL, once_open);
    for (size_t i = 0; i < COUNT_OF(silent); i++) silent[i] = call_owner();
    assert_int_equal(fetch_queue(), 0);
    assert_false(is_answered(silent[0]));
    for (size_t i = 1; i < COUNT_OF(silent); i++) close(silent[i]);
    stop_owner();
}

static void silent_callers_give_way_when_places_or_descriptors_run_out(void **state) {
    (void)state;
    fetch_behind_silent_callers(NULL);
    fetch_behind_silent_callers(use_up_descriptors);
}

static void a_caller_without_descriptors_learns_why(void **state) {
    (void)state;
    struct rlimit before;
    start_owner(NULL, NULL);
    int lowest_free = dup(STDERR_FILENO);
    close(lowest_free);
    getrlimit(RLIMIT_NOFILE, &before);
    /* Room for the connection, but not for the segment. */
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)lowest_free + 1, before.rlim_max});
    int error = fetch_queue();
    setrlimit(RLIMIT_NOFILE, &before);
    assert_int_equal(error, EMFILE);
    stop_owner();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_user_is_neither_served_nor_trusted),
        cmocka_unit_test(a_nodes_name_that_another_user_has_is_passed_over),
        cmocka_unit_test(a_pid_from_another_namespace_is_translated),
        cmocka_unit_test(an_owner_without_descriptors_still_serves),
        cmocka_unit_test(a_later_caller_is_served_while_a_silent_one_waits),
        cmocka_unit_test(silent_callers_give_way_when_places_or_descriptors_run_out),
        cmocka_unit_test(a_caller_without_descriptors_learns_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
