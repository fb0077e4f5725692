weft_rank_program(dispatch_cases main.c messages.c flow.c refusals.c traffic.c)
weft_rank_program(dispatch_threads threads.c traffic.c)
weft_rank_program(dispatch_finalize finalize.c traffic.c)

weft_rank_test(dispatch.messages PROGRAM dispatch_cases)
weft_rank_test(dispatch.alone PROGRAM dispatch_cases RANKS 1 IN node
  ARGS arguments payloads order late_registration refusals)
weft_rank_test(dispatch.depth_one PROGRAM dispatch_cases IN node mixed
  ARGS payloads order late_registration any_thread flood
  ENV WEFT_NETWORK_DEPTH=1)
# The queue, not the credits, is what runs out; and every wait sleeps at once.
weft_rank_test(dispatch.full_queue PROGRAM dispatch_cases IN node
  ARGS payloads order any_thread
  ENV WEFT_NETWORK_DEPTH=255 WEFT_SHM_QUEUE_SIZE=128K WEFT_SPIN_TIME=0)
weft_rank_test(dispatch.no_helper PROGRAM dispatch_cases IN mixed
  ARGS arguments order flood ENV WEFT_HELPER=no)
weft_rank_test(dispatch.threads PROGRAM dispatch_threads LABELS threads)
weft_rank_test(dispatch.finalize PROGRAM dispatch_finalize)

weft_rank_test(dispatch.never_registered PROGRAM dispatch_finalize RANKS 2 IN node ARGS stray)
set_tests_properties(dispatch.never_registered.node PROPERTIES
  PASS_REGULAR_EXPRESSION "rank 1: fatal: rank 0 sent an active message for handler 9")

# Prints the table of context switches in docs/performance.md. As a test, only its results count.
weft_rank_program(dispatch_switches switches.c)
weft_rank_test(dispatch.switches PROGRAM dispatch_switches RANKS 2 IN fabric ARGS 100
  ENV WEFT_STRICT_REGISTRATION=yes)

weft_unit_test(workers workers.c mock.c)
weft_unit_test(attention attention.c stage.c)
weft_unit_test(own_core own_core.c stage.c)
weft_unit_test(losses losses.c mock.c)

weft_rank_program(dispatch_departure departure.c)
weft_rank_test(dispatch.departure PROGRAM dispatch_departure IN node fabric
  ENV WEFT_HELPER=no)

weft_rank_program(dispatch_fork fork.c)
weft_rank_test(dispatch.fork PROGRAM dispatch_fork RANKS 2 IN node)
