/* What a rank can ask of weftrun beyond PMI. A request is a list of words KEY=VALUE, each ended by
 * a zero byte. It travels in hexadecimal, as lines cmd=weft_piece and then cmd=weft_request. The
 * first word says what is wanted:
 *
 * spawn=PORT      Start a job. Each program=PATH is followed by its ranks=, argument=, variable=,
 *                 hosts= and directory=. The answer comes when the job has started, or has failed.
 * started=        From rank 0 of a spawned job, which now waits at its parents' port.
 * publish=NAME    With port=, as is unpublish=NAME.
 * lookup=NAME     The answer is the port.
 *
 * The answer to a request that is refused says why. */
#ifndef WEFT_BOOT_REQUEST_H
#define WEFT_BOOT_REQUEST_H

enum { WEFT_ANSWER_SIZE = 512, WEFT_REQUEST_MAX = 16 << 20 };

#endif
