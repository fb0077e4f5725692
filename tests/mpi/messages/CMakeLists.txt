weft_mpi_programs(mpi_messages main.c point.c requests.c blocks.c reductions.c forms.c composite.c
                  partitioned.c)
weft_rank_test(mpi.messages PROGRAM mpi_messages)
weft_rank_test(mpi.messages_odd PROGRAM mpi_messages RANKS 7 IN node)
weft_rank_test(mpi.messages_standard PROGRAM mpi_messages_standard IN mixed)
