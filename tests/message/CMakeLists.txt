weft_unit_test(message_records records.c)

weft_rank_program(messages messages.c)
weft_rank_test(message PROGRAM messages RANKS 3)
weft_rank_test(message.streamed PROGRAM messages RANKS 2 IN node
               ENV WEFT_SINGLE_COPY=no WEFT_NETWORK_DEPTH=2)

weft_rank_program(message_floods floods.c)
weft_rank_test(message.many_pending PROGRAM message_floods RANKS 2 IN node fabric
               ARGS many_unmatched many_posted)
weft_rank_test(message.throttle PROGRAM message_floods RANKS 3 IN node mixed
               ARGS one_flood_does_not_throttle_others blocking_flood nonblocking_flood
                    broadcast_flood
               ENV WEFT_UNMATCHED_MEMORY=64K WEFT_NETWORK_DEPTH=4)

weft_rank_program(message_growth growth.c)
weft_rank_test(message.growth PROGRAM message_growth RANKS 1 IN node)
