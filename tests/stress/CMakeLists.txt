weft_rank_program(stress_mix mix.c)
weft_rank_program(stress_flood flood.c)

foreach(scenario soak floods loss partition resets stop kills)
  weft_test(stress.${scenario} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run --short ${scenario}
            LABELS rig stress SECONDS 600)
endforeach()
