/* What dispatch offers the layers above it. */
#ifndef WEFT_DISPATCH_DISPATCH_H
#define WEFT_DISPATCH_DISPATCH_H

#include "dispatch/call.h"
#include "dispatch/endpoint.h"
#include "dispatch/lock.h"
#include "dispatch/memory.h"
#include "dispatch/progress.h"
#include "dispatch/record.h"
#include "dispatch/task.h"
#include "dispatch/wait.h"
#include "dispatch/worker.h"

#endif
