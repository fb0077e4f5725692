add_library(rma_fixture STATIC fixture.c ../data/reference.c)
target_link_libraries(rma_fixture PUBLIC test_support)

function(rma_program name)
  weft_rank_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE rma_fixture)
endfunction()

rma_program(rma main.c windows.c transfers.c layouts.c atomics.c epochs.c locks.c misuse.c
  callbacks.c refusals.c interrupted.c order.c)
weft_rank_test(rma PROGRAM rma)
weft_rank_test(rma.no_helper PROGRAM rma IN queues mixed
  ARGS a_rank_that_polls_its_window_serves_others ENV WEFT_HELPER=no)
weft_rank_test(rma.no_single_copy PROGRAM rma IN node
  ARGS put_and_get_every_size a_computing_target_is_served ENV WEFT_SINGLE_COPY=no)

# Two ranks that share no memory fence without a barrier.
rma_program(rma_pair_fence pair_fence.c)
weft_rank_test(rma.pair_fence PROGRAM rma_pair_fence RANKS 2 IN queues fabric ENV WEFT_HELPER_DELAY=1h)
set(fences fences_separate_epochs fences_take_assertions kinds_of_epoch_follow_each_other)
weft_rank_test(rma.pair PROGRAM rma RANKS 2 IN queues fabric ARGS ${fences})
weft_rank_test(rma.pair.no_helper PROGRAM rma RANKS 2 IN queues fabric ARGS ${fences}
  ENV WEFT_HELPER=no WEFT_NETWORK_DEPTH=1)

weft_rank_test(rma.fences.no_helper PROGRAM rma IN fabric mixed ARGS ${fences}
  ENV WEFT_HELPER=no WEFT_NETWORK_DEPTH=1)

rma_program(rma_traffic traffic.c)
weft_rank_test(rma.traffic PROGRAM rma_traffic IN fabric ENV WEFT_HELPER_DELAY=1h)
weft_rank_test(rma.traffic.strict PROGRAM rma_traffic IN fabric
  ENV WEFT_HELPER_DELAY=1h WEFT_STRICT_REGISTRATION=yes)

# Strict registration makes TCP take the paths of RDMA hardware. tests/fabric/verbs.sh has the rest.
rma_program(rma_hardware hardware.c)
weft_rank_test(rma.hardware PROGRAM rma_hardware RANKS 2 IN fabric ENV WEFT_STRICT_REGISTRATION=yes
  ARGS every_size_goes_by_rdma a_put_still_rides_on_its_lock bursts_go_as_fragments
       keys_end_with_their_attachment regions_beyond_the_directory_take_fragments
       a_detach_needs_no_call_of_the_origin)
weft_rank_test(rma.hardware.threshold PROGRAM rma_hardware RANKS 2 IN fabric
  ARGS a_given_threshold_decides ENV WEFT_STRICT_REGISTRATION=yes WEFT_DIRECT_THRESHOLD=4K)
weft_rank_test(rma.hardware.no_helper PROGRAM rma_hardware RANKS 2 IN fabric
  ARGS an_origin_that_could_hold_up_a_detach_takes_no_keys
  ENV WEFT_STRICT_REGISTRATION=yes WEFT_HELPER=no)
weft_rank_test(rma.strict PROGRAM rma IN mixed ENV WEFT_STRICT_REGISTRATION=yes)

# Ranks that share a core make no trials of the ways to move a large block.
include(ProcessorCount)
ProcessorCount(cores)
if(cores GREATER 1)
  rma_program(rma_neighbours neighbours.c)
  weft_rank_test(rma.neighbours PROGRAM rma_neighbours RANKS 2 IN node ENV WEFT_SPIN_TIME=1h)
endif()

rma_program(rma_lock_queue lock_queue.c)
weft_rank_test(rma.lock_queue PROGRAM rma_lock_queue IN queues fabric mixed
  ENV WEFT_LOCK_QUEUE_ENTRIES=1 WEFT_LOCK_QUEUE_MEMORY=512)

rma_program(rma_threads threads.c)
weft_rank_test(rma.threads PROGRAM rma_threads LABELS threads)
weft_rank_test(rma.threads.strict PROGRAM rma_threads IN mixed LABELS threads
  ENV WEFT_STRICT_REGISTRATION=yes
      "TSAN_OPTIONS=halt_on_error=1:suppressions='${CMAKE_CURRENT_SOURCE_DIR}/adapter.supp'")
weft_rank_test(rma.threads.tiny PROGRAM rma_threads IN queues LABELS threads
  ENV WEFT_FRAGMENT_SIZE=256 WEFT_FRAGMENT_MEMORY=4K WEFT_NETWORK_DEPTH=1 WEFT_SINGLE_COPY=no)

# It watches a word while a put, which is a plain store, changes it: a race, to ThreadSanitizer.
if(NOT WEFT_SANITIZE MATCHES thread)
  rma_program(rma_waits waits.c)
  weft_rank_test(rma.waits PROGRAM rma_waits RANKS 2 IN node queues fabric ENV WEFT_SPIN_TIME=0)
endif()

rma_program(rma_departure departure.c)
weft_rank_test(rma.departure PROGRAM rma_departure RANKS 2 IN node fabric ENV WEFT_HELPER=no)
weft_rank_test(rma.departure.depth_one PROGRAM rma_departure RANKS 2 IN node fabric
  ENV WEFT_HELPER=no WEFT_NETWORK_DEPTH=1)

rma_program(rma_finalize finalize.c)
weft_rank_test(rma.finalize PROGRAM rma_finalize RANKS 2 IN node fabric)

foreach(part losses transfers growth making records)
  weft_unit_test(rma_${part} scripted/${part}.c scripted/script.c ../fuzz/rank.c ../fuzz/wire.c)
endforeach()

rma_program(rma_huge huge.c)
weft_rank_test(rma.huge PROGRAM rma_huge RANKS 2 IN node fabric LABELS rig huge SECONDS 600)
