weft_unit_test(collective_plans plans.c machine.c trial.c)
weft_unit_test(collective_hierarchy hierarchy.c)
weft_unit_test(collective_costs costs.c machine.c trial.c)

include(Forms.cmake OPTIONAL)

weft_rank_program(collectives collectives.c)
weft_rank_test(collective PROGRAM collectives)
weft_rank_test(collective.odd PROGRAM collectives RANKS 7 IN queues mixed)
weft_rank_test(collective.alone PROGRAM collectives RANKS 1 IN node)
weft_rank_test(collective.never_eager PROGRAM collectives RANKS 5 IN node
               ENV WEFT_UNMATCHED_MEMORY=0 WEFT_EAGER_THRESHOLD=0
               ARGS barriers broadcasts allgathers allreduces split_forms)

weft_rank_test(collective.levels PROGRAM collectives RANKS 11 IN node)

weft_rank_program(collective_disagreements disagreements.c)
weft_rank_test(collective.disagreements PROGRAM collective_disagreements RANKS 5)

weft_rank_program(collective_overlap overlap.c)
weft_rank_test(collective.overlap PROGRAM collective_overlap RANKS 3 LABELS threads)

weft_rank_program(collective_bits bits.c)
weft_test(collective.settings COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/settings.sh)

weft_rank_program(collective_growth growth.c)
weft_rank_test(collective.growth PROGRAM collective_growth RANKS 24 IN node queues)
weft_test(collective.growth.nodes
          COMMAND weftrun -n 15 --virtual-nodes 5 $<TARGET_FILE:collective_growth> LABELS ranks)

weft_rank_program(collective_threads threads.c)
weft_rank_test(collective.threads PROGRAM collective_threads IN node mixed LABELS threads)

weft_rank_program(collective_late late.c)
weft_test(collective.reports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/reports.sh)

# Not a rank test, since it reads the heap's size, which a sanitizer hides.
weft_rank_program(collective_pending pending.c)
weft_test(collective.pending COMMAND weftrun -n 2 $<TARGET_FILE:collective_pending>)

# Sanitizers multiply the memory that 10,000 ranks' buffers take.
if(WEFT_SANITIZE)
  target_compile_definitions(unit_collective_costs PRIVATE FEWER_RANKS)
endif()

weft_rank_program(collective_areas areas.c)
weft_rank_test(collective.areas PROGRAM collective_areas RANKS 2 IN node)

weft_rank_program(collective_repeats repeats.c)
weft_rank_test(collective.repeats PROGRAM collective_repeats IN node mixed)
weft_rank_test(collective.repeats.survey PROGRAM collective_repeats IN mixed
               ENV WEFT_COLLECTIVE_ALGORITHMS=alltoall_survey)
