/* The cases of teams.c. */
#ifndef TESTS_SPMD_TEAMS_H
#define TESTS_SPMD_TEAMS_H

void splitting(void);
void creating_from_a_list(void);
void teams_keep_their_messages_apart(void);
void freed_teams_leave_no_mappings(void);
void bad_teams(void);

#endif
