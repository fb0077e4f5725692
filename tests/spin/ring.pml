/* shm/ring.h: two writers send frames of one or two lines round a small ring. Every payload that
 * covers the place of a mark imitates the mark of the next lap. Each frame must arrive once, whole
 * and in its writer's order. A writer may also store to a second line and then give it back, as
 * weft_ring_reserve_ahead does.
 *
 * Must fail: RELAXED_COMMIT RELAXED_FREED NO_SCRUB BATCH_TOO_LARGE
 */

#define LINES 3
#define FRAMES_EACH 3

/* Each line has two words, and one spare line lies behind the ring. */
#define TAIL 0
#define FREED 1
#define FIRST_WORD(line) (2 + 2 * (line))
#define SECOND_WORD(line) (3 + 2 * (line))
#define WORDS (2 + 2 * (LINES + 1))
#define THREADS 3
#include "memory.inc"

#define LAP(position) ((position) / LINES + 1)
#define MARK(position, writer, span) (4 * LAP(position) + 2 * (writer) + (span) - 1)
#define IS_READY(position) (load(FIRST_WORD((position) % LINES)) / 4 == LAP(position))
#define CONTENT(writer, number) (1 + 2 * (number) + (writer))

#ifdef BROKEN_BATCH_TOO_LARGE
#define BATCH 3
#else
#define BATCH 2
#endif
#ifdef BROKEN_RELAXED_COMMIT
#define COMMIT_ORDER RELAXED
#else
#define COMMIT_ORDER RELEASE
#endif
#ifdef BROKEN_RELAXED_FREED
#define FREED_ORDER RELAXED
#else
#define FREED_ORDER RELEASE
#endif

active [2] proctype writer() {
    byte number, span, tail, known_freed;
    for (number : 0 .. FRAMES_EACH - 1) {
        select (span : 1 .. 2);
        /* weft_ring_reserve. A turn of its loop that fails changes nothing, so it is left out. */
        if
        :: d_step {
               fence && memory[TAIL] + span - known_freed <= LINES;
               tail = memory[TAIL];
               memory[TAIL] = tail + span
           }
        :: d_step {
               fence && memory[TAIL] + span - known_freed > LINES &&
                   memory[TAIL] + span - memory[FREED] <= LINES;
               known_freed = memory[FREED];
               tail = memory[TAIL];
               memory[TAIL] = tail + span
           }
        fi;
        if
        :: span == 2 ->
           store(FIRST_WORD((tail + 1) % LINES), 0, RELAXED);
           d_step {
               fence;
               if
               :: memory[TAIL] == tail + 2 -> memory[TAIL] = tail + 1; span = 1
               :: else
               fi
           }
        :: true
        fi;
        store(SECOND_WORD(tail % LINES), CONTENT(me, number), RELAXED);
        if
        :: span == 2 -> store(FIRST_WORD(tail % LINES + 1), MARK(tail + LINES + 1, 0, 1), RELAXED)
        :: else
        fi;
        store(FIRST_WORD(tail % LINES), MARK(tail, me, span), COMMIT_ORDER);
        tail = 0
    }
}

active proctype reader() {
    byte head, known_freed, from, span, next[2];
    do
    :: next[0] + next[1] == 2 * FRAMES_EACH -> break
    :: d_step {
           IS_READY(head);
           from = load(FIRST_WORD(head % LINES)) / 2 % 2;
           span = load(FIRST_WORD(head % LINES)) % 2 + 1
       }
       assert(load(SECOND_WORD(head % LINES)) == CONTENT(from, next[from]));
       assert(span == 1 || load(FIRST_WORD(head % LINES + 1)) == MARK(head + LINES + 1, 0, 1));
       next[from]++;
#ifndef BROKEN_NO_SCRUB
       if
       :: span == 2 && IS_READY(head + LINES + 1) -> store(FIRST_WORD((head + 1) % LINES), 0, RELAXED)
       :: else
       fi;
#endif
       head = head + span;
       if
       :: head - known_freed >= BATCH -> known_freed = head; store(FREED, head, FREED_ORDER)
       :: else
       fi
    od
}
