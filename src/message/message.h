/* Tagged messages, as teams, start-up and shutdown see them; collectives use transfer.h. With the
 * worker's lock held. */
#ifndef WEFT_MESSAGE_MESSAGE_H
#define WEFT_MESSAGE_MESSAGE_H

#include "group/team.h"

/* Stopping comes before the teams are freed. */
void weft_messages_start(struct weft_worker *worker);
void weft_messages_stop(struct weft_worker *worker);

/* Waits for the data of receives that have matched. No rank may stop before all have done so. */
weft_status weft_messages_drain(struct weft_worker *worker);

/* The same for those that a message of one of the team's members has matched so far. */
weft_status weft_messages_drain_from(const weft_team *team);

/* When the making of a team has ended: hands it the messages that came for it meanwhile. */
void weft_messages_adopt_early(struct weft_worker *worker);

/* Drops those of the team's unexpected messages that no receive can match any more, and tells
 * their waiting senders. */
void weft_messages_refuse_late(weft_team *team);

#endif
