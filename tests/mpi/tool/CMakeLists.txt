weft_mpi_programs(mpi_tool main.c control.c performance.c)
weft_rank_test(mpi.tool PROGRAM mpi_tool RANKS 2 IN node LABELS threads)
weft_rank_test(mpi.tool_standard PROGRAM mpi_tool_standard RANKS 2 IN node)
weft_rank_test(mpi.tool_late PROGRAM mpi_tool RANKS 1 ARGS late IN node)
