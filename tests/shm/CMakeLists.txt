weft_unit_test(ring ring.c)
weft_unit_test(shm_transport transport.c pair.c)
weft_unit_test(shm_segments segments.c pair.c)
weft_unit_test(shm_isolation isolation.c)
weft_unit_test(shm_node node.c)
weft_unit_test(regions regions.c)
weft_unit_test(heap heap.c pair.c)
set_tests_properties(unit.ring unit.shm_transport PROPERTIES LABELS "unit;threads")

weft_rank_program(shm_allocator allocator.c)
weft_rank_test(shm.allocator PROGRAM shm_allocator RANKS 1 IN node)

weft_rank_program(shm_stopped stopped.c)
weft_rank_test(shm.stopped_send PROGRAM shm_stopped ARGS first_send IN node)
weft_rank_test(shm.stopped_send_unaided PROGRAM shm_stopped ARGS first_send IN node ENV WEFT_HELPER=no)
weft_rank_test(shm.stopped_exit PROGRAM shm_stopped ARGS exit IN node ENV WEFT_EXIT_TIMEOUT=4s)
set_tests_properties(shm.stopped_exit.node PROPERTIES
  PASS_REGULAR_EXPRESSION "a running rank leaves with status 7")

# The other cases limit addresses, count page faults or bypass fork, which sanitizers disturb.
if(WEFT_SANITIZE)
  set(fork_cases allocated_memory windows nothing_is_shared)
endif()
weft_rank_program(shm_fork fork.c)
weft_rank_test(shm.fork PROGRAM shm_fork RANKS 2 ARGS ${fork_cases} IN node)
