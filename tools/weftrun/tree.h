/* The shape of the tree along which hosts are reached. A branch is a range of the plan's hosts,
 * whose first reaches the others. No I/O. */
#ifndef WEFTRUN_TREE_H
#define WEFTRUN_TREE_H

#include "plan.h"

enum { DEFAULT_FAN_OUT = 32 };

/* Where the branch ends that begins at `first`, if `earlier` branches were made before it. */
int tree_branch_end(const struct plan *plan, int first, int earlier);

#endif
