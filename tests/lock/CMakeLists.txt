weft_unit_test(gate decisions.c)
weft_unit_test(lock_loss loss.c ../fuzz/rank.c ../fuzz/wire.c)

function(lock_program name)
  weft_rank_program(lock_${name} ${name}.c support.c)
  target_link_libraries(lock_${name} PRIVATE rma_fixture)
endfunction()

# With a timeout of 0 the gate never opens, so these programs hang if it keeps anybody out wrongly.
set(never WEFT_LOCK_GATE_TIMEOUT=0)

lock_program(turns)
weft_rank_test(lock.turns PROGRAM lock_turns ENV ${never})
weft_rank_test(lock.turns.no_helper PROGRAM lock_turns IN node mixed
  ENV ${never} WEFT_HELPER=no WEFT_NETWORK_DEPTH=1)
# More nodes than the home tells itself.
weft_rank_test(lock.turns.wide PROGRAM lock_turns RANKS 8 IN queues
  ARGS nested_locks_and_lock_all_both_finish random_epochs_see_whole_transfers ENV ${never})

lock_program(threads)
weft_rank_test(lock.threads PROGRAM lock_threads ENV ${never} LABELS threads)

lock_program(stalls)
weft_rank_test(lock.stalls PROGRAM lock_stalls ENV WEFT_LOCK_GATE_TIMEOUT=20ms
  ARGS a_writer_may_wait_for_a_lock_all a_lock_all_may_wait_for_a_writer
       a_holder_may_wait_outside_the_library writers_in_relay_do_not_starve_a_lock_all)
weft_rank_test(lock.stalls.no_gate PROGRAM lock_stalls ENV WEFT_LOCK_GATE=no ${never}
  ARGS a_writer_may_wait_for_a_lock_all a_lock_all_may_wait_for_a_writer
       writers_in_relay_do_not_starve_a_lock_all)
weft_rank_test(lock.stalls.computing PROGRAM lock_stalls IN node mixed
  ENV WEFT_LOCK_GATE_TIMEOUT=400ms
  ARGS a_holder_that_computes_keeps_its_turn a_holder_that_communicates_keeps_its_turn)
weft_rank_test(lock.stalls.no_helper PROGRAM lock_stalls IN queues fabric mixed
  ENV WEFT_HELPER=no WEFT_LOCK_GATE_TIMEOUT=20ms WEFT_NETWORK_DEPTH=1 ARGS a_third_rank_may_compute)
weft_rank_test(lock.stalls.no_helper PROGRAM lock_stalls IN node
  ENV WEFT_HELPER=no ${never} ARGS a_third_rank_may_compute)
weft_rank_test(lock.report PROGRAM lock_stalls IN node fabric
  ENV WEFT_REPORT_WAIT=20ms ${never} ARGS a_report_says_who_has_the_turn)

# With this delay, no progress thread sends a fragment before its epoch ends.
lock_program(cost)
weft_rank_test(lock.frames PROGRAM lock_cost RANKS 6 IN queues fabric
  ENV WEFT_HELPER_DELAY=1h ${never} ARGS epochs_cost_a_fixed_number_of_frames)
weft_rank_test(lock.sleep.gate PROGRAM lock_cost ARGS waiting_lock_alls_sleep)
weft_rank_test(lock.sleep.first_touch PROGRAM lock_cost ARGS waiting_lock_alls_sleep
  ENV WEFT_LOCK_GATE=no)
weft_rank_test(lock.sleep.dropped PROGRAM lock_cost ARGS waiting_writers_sleep
  ENV WEFT_LOCK_QUEUE_ENTRIES=1)

add_executable(lock_mpi mpi.c)
target_link_libraries(lock_mpi PRIVATE mpi_check)
weft_rank_test(lock.mpi PROGRAM lock_mpi)
