weft_mpi_program(mpi_dynamic dynamic.c)
weft_rank_test(mpi.dynamic PROGRAM mpi_dynamic RANKS 3 IN node ENV WEFT_INTERFACE=127.0.0.1)
weft_rank_test(mpi.dynamic PROGRAM mpi_dynamic RANKS 3 IN mixed ARGS merged
               ENV WEFT_INTERFACE=127.0.0.1)
