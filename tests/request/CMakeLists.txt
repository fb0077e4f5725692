weft_rank_program(requests main.c waits.c generalized.c)
weft_rank_test(request PROGRAM requests RANKS 2 IN node fabric)

weft_rank_program(request_threads threads.c)
weft_rank_test(request.single PROGRAM request_threads RANKS 2 IN node
  ARGS another_thread_completes a_handler_completes ENV WEFT_THREAD_LEVEL=single LABELS threads)
weft_rank_test(request.multiple PROGRAM request_threads RANKS 2 IN node fabric LABELS threads)

weft_mpi_program(request_any any.c)
target_link_libraries(request_any PRIVATE test_support)
weft_rank_test(request.any PROGRAM request_any RANKS 1 IN node)
