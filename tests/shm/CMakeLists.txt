weft_unit_test(ring ring.c)
weft_unit_test(shm_transport transport.c pair.c)
weft_unit_test(shm_segments segments.c pair.c)
weft_unit_test(shm_isolation isolation.c)
set_tests_properties(unit.ring unit.shm_transport PROPERTIES LABELS "unit;threads")

weft_rank_program(shm_allocator allocator.c)
weft_rank_test(shm.allocator PROGRAM shm_allocator RANKS 1 IN node)
