#include "tree.h"

#include "job.h"

#include <string.h>

static size_t user_length(const char *name) {
    const char *at = strrchr(name, '@');
    return at ? (size_t)(at - name) : 0;
}

/* Logins go on as the user who makes them, and "localhost" is another machine to each host. */
static bool may_reach(const char *from, const char *to) {
    size_t length = user_length(from);
    return length == user_length(to) && strncmp(from, to, length) == 0 && !is_this_host(to);
}

int tree_branch_end(const struct plan *plan, int first, int earlier) {
    int branches = earlier < plan->fan_out ? plan->fan_out - earlier : 1;
    int most = (plan->host_count - first + branches - 1) / branches;
    int end = first + 1;
    while (end < first + most && may_reach(plan->hosts[first].name, plan->hosts[end].name)) end++;
    return end;
}
