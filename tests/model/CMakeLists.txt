weft_rank_program(model main.c accesses.c operations.c shapes.c ../data/type_map.c ../data/reference.c)
target_link_libraries(model PRIVATE rma_fixture)

weft_rank_test(model PROGRAM model ARGS 1000 40)
weft_rank_test(model.tiny PROGRAM model ARGS 2000 25
  ENV WEFT_FRAGMENT_SIZE=256 WEFT_FRAGMENT_MEMORY=4K WEFT_NETWORK_DEPTH=1 WEFT_SHM_QUEUE_SIZE=128K
      WEFT_LOCK_QUEUE_ENTRIES=1 WEFT_LOCK_QUEUE_MEMORY=100 WEFT_DIRECT_THRESHOLD=600
      WEFT_SINGLE_COPY_THRESHOLD=600 WEFT_STRICT_REGISTRATION=yes)
weft_rank_test(model.pair PROGRAM model RANKS 2 IN queues fabric ARGS 3000 40 ENV WEFT_DIRECT_THRESHOLD=600)
weft_rank_test(model.hardware PROGRAM model IN fabric mixed ARGS 4000 30 ENV WEFT_STRICT_REGISTRATION=yes)
