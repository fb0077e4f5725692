#ifndef TESTS_SPMD_DYNAMIC_EXERCISE_H
#define TESTS_SPMD_DYNAMIC_EXERCISE_H

#include "support/ranks.h"

/* Collective: checks messages, collectives, windows and new teams on this one. */
void exercise(weft_team *team);

#endif
