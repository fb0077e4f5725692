weft_unit_test(spmd unit.c)

weft_rank_program(spmd_messages messages.c)
weft_rank_test(spmd.messages PROGRAM spmd_messages RANKS 3)
weft_rank_test(spmd.messages_streamed PROGRAM spmd_messages RANKS 2 IN node
               ENV WEFT_SINGLE_COPY=no WEFT_NETWORK_DEPTH=2)

weft_rank_test(spmd.never_eager PROGRAM spmd_collectives RANKS 5 IN node
               ENV WEFT_UNMATCHED_MEMORY=0 WEFT_EAGER_THRESHOLD=0
               ARGS barriers broadcasts allgathers allreduces split_forms splitting)

weft_rank_program(spmd_floods floods.c)
weft_rank_test(spmd.many_pending PROGRAM spmd_floods RANKS 2 IN node fabric
               ARGS many_unmatched many_posted)
weft_rank_test(spmd.throttle PROGRAM spmd_floods RANKS 3 IN node mixed
               ARGS one_flood_does_not_throttle_others blocking_flood nonblocking_flood
                    broadcast_flood
               ENV WEFT_UNMATCHED_MEMORY=64K WEFT_NETWORK_DEPTH=4)

weft_rank_program(spmd_collectives collectives.c teams.c)
weft_rank_test(spmd.collectives PROGRAM spmd_collectives)
weft_rank_test(spmd.collectives_odd PROGRAM spmd_collectives RANKS 7 IN queues mixed)
weft_rank_test(spmd.collectives_alone PROGRAM spmd_collectives RANKS 1 IN node)

weft_rank_program(spmd_growth growth.c)
weft_rank_test(spmd.growth PROGRAM spmd_growth RANKS 24 IN node queues)
weft_test(spmd.growth.nodes COMMAND weftrun -n 15 --virtual-nodes 5 $<TARGET_FILE:spmd_growth>
          LABELS ranks)

weft_rank_program(spmd_threads threads.c)
weft_rank_test(spmd.threads PROGRAM spmd_threads IN node mixed LABELS threads)

weft_rank_program(spmd_late late.c)
weft_test(spmd.reports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/reports.sh)
