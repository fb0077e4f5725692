weft_mpi_program(mpi_io main.c support.c files.c pointers.c model.c nonblocking.c faults.c
                 representations.c)
weft_rank_test(mpi.io PROGRAM mpi_io IN node mixed)
weft_rank_test(mpi.io_alone PROGRAM mpi_io RANKS 1 ARGS random_writes random_reads seeking IN node)

weft_mpi_program(mpi_io_costs costs.c support.c)
# AddressSanitizer would hold on to freed memory, which the test would count as in use.
weft_rank_test(mpi.io_costs PROGRAM mpi_io_costs IN node ENV ASAN_OPTIONS=quarantine_size_mb=0)

weft_mpi_program(mpi_io_threads threads.c support.c)
weft_rank_test(mpi.io_threads PROGRAM mpi_io_threads RANKS 2 IN node fabric LABELS threads)

weft_mpi_program(mpi_io_careless careless.c)
weft_test(mpi.io_losses COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/losses.sh reports)
weft_test(mpi.io_full_disk COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/losses.sh full_disk)
