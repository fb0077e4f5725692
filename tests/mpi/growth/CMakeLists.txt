weft_mpi_program(mpi_growth main.c datatypes.c objects.c groups.c requests.c)
target_link_libraries(mpi_growth PRIVATE ${CMAKE_DL_LIBS})
weft_test(mpi.growth COMMAND mpi_growth LABELS unit)
