weft_unit_test(message_records records.c)
weft_unit_test(message_contest contest.c)
weft_unit_test(message_split_records split_records.c ../fuzz/rank.c ../fuzz/wire.c)

weft_rank_program(messages messages.c)
weft_rank_test(message PROGRAM messages RANKS 3)
weft_rank_test(message.streamed PROGRAM messages RANKS 2 IN node
               ENV WEFT_SINGLE_COPY=no WEFT_NETWORK_DEPTH=2)
weft_rank_test(message.eager PROGRAM messages RANKS 2 IN fabric
               ARGS the_eager_limit_suits_the_transport ENV WEFT_PROVIDER=tcp)

weft_rank_program(message_hardware hardware.c)
set(like_verbs WEFT_STRICT_REGISTRATION=yes WEFT_EAGER_THRESHOLD=16K)
weft_rank_test(message.hardware PROGRAM message_hardware RANKS 2 IN fabric
               ARGS nothing_above_the_eager_limit_is_copied ENV ${like_verbs})
weft_rank_test(message.hardware.threshold PROGRAM message_hardware RANKS 2 IN fabric
               ARGS a_given_threshold_decides ENV ${like_verbs} WEFT_DIRECT_THRESHOLD=64K)

weft_rank_program(message_floods floods.c)
weft_rank_test(message.many_pending PROGRAM message_floods RANKS 2 IN node fabric
               ARGS many_unmatched many_posted)
weft_rank_test(message.throttle PROGRAM message_floods RANKS 3 IN node mixed
               ARGS one_flood_does_not_throttle_others blocking_flood nonblocking_flood
                    collective_flood
               ENV WEFT_UNMATCHED_MEMORY=64K WEFT_NETWORK_DEPTH=4)

weft_rank_test(message.large_flood PROGRAM message_floods RANKS 3 IN fabric
               ARGS large_messages_keep_to_the_limit ENV WEFT_UNMATCHED_MEMORY=1M)

weft_rank_program(message_growth growth.c)
weft_rank_test(message.growth PROGRAM message_growth RANKS 1 IN node)

weft_rank_program(message_routes routes.c)
weft_rank_test(message.routes PROGRAM message_routes RANKS 2 IN node
               ARGS a_progress_thread_gets_the_data_in_one_turn both_routes_are_tried
               ENV WEFT_SPIN_TIME=1min)
weft_rank_test(message.given_threshold PROGRAM message_routes RANKS 2 IN node
               ARGS a_given_threshold_decides_alone
               ENV WEFT_SPIN_TIME=1min WEFT_SINGLE_COPY_THRESHOLD=32K)
weft_rank_test(message.computing PROGRAM message_routes RANKS 2 IN node
               ARGS a_request_completes_while_its_peer_computes
               ENV WEFT_HELPER_DELAY=1h WEFT_SPIN_TIME=1min)
weft_rank_test(message.unattended PROGRAM message_routes RANKS 2 IN node
               ARGS without_progress_threads_a_send_may_be_left
               ENV WEFT_HELPER=no WEFT_SPIN_TIME=1min)
weft_rank_test(message.burst PROGRAM message_routes RANKS 2 IN node
               ARGS small_messages_share_credits ENV WEFT_HELPER=no)
weft_rank_test(message.given_depth PROGRAM message_routes RANKS 2 IN node
               ARGS a_given_depth_counts_every_frame ENV WEFT_HELPER=no WEFT_NETWORK_DEPTH=32)

# Each case has a job of its own, since a contest's early trials are what it relies on.
weft_rank_program(message_splits splits.c)
foreach(case whole truncated sender_fails receiver_fails)
  weft_rank_test(message.split.${case} PROGRAM message_splits RANKS 2 IN node ARGS ${case}
                 ENV WEFT_SPIN_TIME=1min)
endforeach()
