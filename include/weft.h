/* Weft: a communication runtime for SPMD programs. Include this header, not its parts. */
#ifndef WEFT_H
#define WEFT_H

#include "weft/active.h"
#include "weft/collective.h"
#include "weft/common.h"
#include "weft/counters.h"
#include "weft/epoch.h"
#include "weft/hardware.h"
#include "weft/job.h"
#include "weft/layout.h"
#include "weft/message.h"
#include "weft/operation.h"
#include "weft/process.h"
#include "weft/request.h"
#include "weft/settings.h"
#include "weft/team.h"
#include "weft/window.h"

#endif
