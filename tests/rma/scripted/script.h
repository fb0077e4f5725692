/* One rank on a mock network, where the test decides what completes, is answered or is lost. A wait
 * that nothing would end aborts the test. */
#ifndef TESTS_RMA_SCRIPTED_SCRIPT_H
#define TESTS_RMA_SCRIPTED_SCRIPT_H

#include "fuzz/rank.h"
#include "fuzz/wire.h"
#include "rma/access/access.h"
#include "support/unit.h"

#define OK(call) assert_int_equal((call), WEFT_OK)

/* A block of LARGE bytes is worth a direct transfer. */
enum { TARGET = REMOTE_RANK, OTHER = REMOTE_RANK + 1, LARGE = 4096, SLOTS = 200 };

/* Over the program's memory, with RDMA to TARGET and OTHER. A part has SLOTS large blocks. */
extern weft_window *window;
extern char buffers[SLOTS][LARGE];

int script_start(void **state);
int script_stop(void **state);
#define SCRIPT(test) cmocka_unit_test_setup_teardown(test, script_start, script_stop)

/* Has that rank answer the fragments in flight to it, which fetch nothing, and return all credit.
 */
void answer_fragments(const weft_window *of, int rank);

#endif
