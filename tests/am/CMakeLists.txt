weft_rank_program(am_quiesce quiesce.c relay.c ../dispatch/traffic.c)
weft_rank_program(am_forward forward.c relay.c ../dispatch/traffic.c)
weft_rank_program(am_threads threads.c relay.c ../dispatch/traffic.c)
weft_rank_program(am_finalize finalize.c ../dispatch/traffic.c)

weft_rank_test(am.quiesce PROGRAM am_quiesce)
weft_rank_test(am.quiesce.alone PROGRAM am_quiesce RANKS 1 IN node)
weft_rank_test(am.quiesce.no_helper PROGRAM am_quiesce RANKS 5 IN mixed ENV WEFT_HELPER=no)
weft_rank_test(am.quiesce.depth_one PROGRAM am_quiesce RANKS 3 IN node mixed
  ENV WEFT_NETWORK_DEPTH=1 WEFT_SPIN_TIME=0)
weft_rank_test(am.forward PROGRAM am_forward IN node fabric mixed)
weft_rank_test(am.forward.depth_one PROGRAM am_forward IN mixed ARGS order circle
  ENV WEFT_NETWORK_DEPTH=1)
weft_rank_test(am.threads PROGRAM am_threads IN node mixed ARGS chatter twice LABELS threads)
weft_rank_test(am.finalize PROGRAM am_finalize IN node fabric mixed)
weft_test(am.reports COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/reports.sh LABELS ranks threads)

weft_unit_test(am_records records.c ../fuzz/rank.c ../fuzz/wire.c)
