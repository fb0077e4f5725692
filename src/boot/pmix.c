/* PMIx, as srun --mpi=pmix and Open MPI's mpirun serve it. libpmix is loaded only under them. */
#include "base/error.h"
#include "boot/boot.h"

#ifndef WEFT_PMIX_LIBDIR

weft_status weft_pmix_open(void) {
    return weft_fail(WEFT_ERR_LAUNCHER,
                     "the launcher speaks PMIx (PMIX_RANK is set), but Weft was built without it: "
                     "build with libpmix's headers, or use srun --mpi=pmi2 or weftrun");
}

#else

#include "base/clock.h"

#include <dlfcn.h>
#include <pmix.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FENCE_PENDING = 1, FENCE_POLL_NS = 200000 };

static struct {
    __typeof__(PMIx_Init) *init;
    __typeof__(PMIx_Finalize) *finalize;
    __typeof__(PMIx_Abort) *abort;
    __typeof__(PMIx_Put) *put;
    __typeof__(PMIx_Commit) *commit;
    __typeof__(PMIx_Fence_nb) *fence;
    __typeof__(PMIx_Get) *get;
    __typeof__(PMIx_Error_string) *error_string;
} pmix;

static pmix_proc_t self;
static atomic_int fence_result;

static weft_status load(void) {
    void *library = dlopen(WEFT_PMIX_LIBDIR "/libpmix.so.2", RTLD_NOW | RTLD_GLOBAL);
    if (!library) library = dlopen("libpmix.so.2", RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        return weft_fail(WEFT_ERR_LAUNCHER,
                         "the launcher speaks PMIx, but libpmix does not load (%s): add its folder "
                         "to LD_LIBRARY_PATH, or use srun --mpi=pmi2 or weftrun",
                         dlerror());
    const struct {
        const char *name;
        void *pointer;
    } functions[] = {{"PMIx_Init", &pmix.init},     {"PMIx_Finalize", &pmix.finalize},
                     {"PMIx_Abort", &pmix.abort},   {"PMIx_Put", &pmix.put},
                     {"PMIx_Commit", &pmix.commit}, {"PMIx_Fence_nb", &pmix.fence},
                     {"PMIx_Get", &pmix.get},       {"PMIx_Error_string", &pmix.error_string}};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        void *address = dlsym(library, functions[i].name);
        if (!address) return weft_fail(WEFT_ERR_LAUNCHER, "libpmix lacks %s", functions[i].name);
        memcpy(functions[i].pointer, &address, sizeof address);
    }
    return WEFT_OK;
}

static weft_status check(pmix_status_t result, const char *call) {
    if (result == PMIX_SUCCESS) return WEFT_OK;
    return weft_fail(WEFT_ERR_LAUNCHER, "%s failed: %s", call, pmix.error_string(result));
}

static void fence_done(pmix_status_t result, void *unused) {
    (void)unused;
    atomic_store(&fence_result, result);
}

/* Without `meanwhile` it collects what the ranks have put, and has start-up's time limit. */
static weft_status run_fence(void (*meanwhile)(void), void (*overlap)(void)) {
    static const pmix_info_t collect = {.key = PMIX_COLLECT_DATA,
                                        .value = {.type = PMIX_BOOL, .data.flag = true}};
    atomic_store(&fence_result, FENCE_PENDING);
    pmix_status_t result =
        pmix.fence(NULL, 0, meanwhile ? NULL : &collect, meanwhile ? 0 : 1, fence_done, NULL);
    if (result == PMIX_OPERATION_SUCCEEDED) return WEFT_OK;
    if (result != PMIX_SUCCESS) return check(result, "PMIx_Fence");
    if (overlap) overlap();
    uint64_t deadline = weft_boot_deadline();
    while ((result = atomic_load(&fence_result)) == FENCE_PENDING) {
        if (meanwhile) {
            meanwhile();
        } else if (weft_clock_ns() > deadline) {
            return weft_boot_fail_late();
        }
        weft_sleep_ns(FENCE_POLL_NS);
    }
    return result == PMIX_OPERATION_SUCCEEDED ? WEFT_OK : check(result, "PMIx_Fence");
}

static weft_status fence(void (*overlap)(void)) { return run_fence(NULL, overlap); }
static weft_status barrier(void (*meanwhile)(void)) { return run_fence(meanwhile, NULL); }

static weft_status get(pmix_rank_t rank, const char *key, pmix_value_t **value) {
    pmix_proc_t owner = self;
    owner.rank = rank;
    return check(pmix.get(&owner, key, NULL, 0, value), "PMIx_Get");
}

static weft_status put_bytes(unsigned round, const void *data, size_t bytes) {
    pmix_key_t key = "";
    snprintf(key, sizeof key, "weft-%u", round);
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)data, bytes}};
    weft_status status = check(pmix.put(PMIX_GLOBAL, key, &value), "PMIx_Put");
    return status == WEFT_OK ? check(pmix.commit(), "PMIx_Commit") : status;
}

static weft_status get_bytes(unsigned round, int rank, void **data, size_t *bytes) {
    pmix_key_t key = "";
    snprintf(key, sizeof key, "weft-%u", round);
    pmix_value_t *value = NULL;
    weft_status status = get((pmix_rank_t)rank, key, &value);
    if (status != WEFT_OK) return status;
    if (value->type == PMIX_BYTE_OBJECT && value->data.bo.bytes) {
        *data = value->data.bo.bytes;
        *bytes = value->data.bo.size;
    } else {
        status = weft_boot_fail_garbled();
    }
    free(value);
    return status;
}

static int get_number(pmix_rank_t rank, const pmix_key_t key) {
    pmix_value_t *value = NULL;
    if (get(rank, key, &value) != WEFT_OK) return -1;
    bool is_number = value->type == PMIX_UINT32 || value->type == PMIX_INT;
    int number = is_number ? (int)value->data.uint32 : -1;
    free(value);
    return number;
}

static int program_number(void) { return get_number(self.rank, (pmix_key_t){PMIX_APPNUM}); }

static int universe_size(void) {
    return get_number(PMIX_RANK_WILDCARD, (pmix_key_t){PMIX_UNIV_SIZE});
}

static void abort_job(int status) { pmix.abort(status, "Weft ends the job", NULL, 0); }

static void finalize(void) { pmix.finalize(NULL, 0); }

static const struct weft_launcher launcher = {.name = "PMIx",
                                              .put = put_bytes,
                                              .fence = fence,
                                              .get = get_bytes,
                                              .barrier = barrier,
                                              .abort = abort_job,
                                              .finalize = finalize,
                                              .program_number = program_number,
                                              .universe_size = universe_size};

/* libpmix starts a thread, which must not take the program's signals. */
static pmix_status_t init_with_signals_blocked(void) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pmix_status_t result = pmix.init(&self, NULL, 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return result;
}

weft_status weft_pmix_open(void) {
    weft_status status = load();
    if (status != WEFT_OK) return status;
    pmix_status_t result = init_with_signals_blocked();
    if (result != PMIX_SUCCESS)
        return weft_fail(WEFT_ERR_LAUNCHER,
                         "PMIX_RANK is set, but PMIx_Init cannot reach the launcher (%s): use "
                         "srun --mpi=pmi2 or weftrun",
                         pmix.error_string(result));
    static const pmix_key_t size_key = PMIX_JOB_SIZE;
    pmix_value_t *size = NULL;
    status = get(PMIX_RANK_WILDCARD, size_key, &size);
    if (status != WEFT_OK) return status;
    weft_boot = (struct weft_boot){(int)self.rank, (int)size->data.uint32, &launcher, false};
    free(size);
    int local_size = get_number(PMIX_RANK_WILDCARD, (pmix_key_t){PMIX_LOCAL_SIZE});
    weft_boot.spans_hosts = local_size > 0 && local_size < weft_boot.size;
    return WEFT_OK;
}

#endif
