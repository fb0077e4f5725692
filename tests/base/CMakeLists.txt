weft_unit_test(parse parse.c)
weft_unit_test(settings settings.c capture.c)
weft_unit_test(errors errors.c capture.c)
weft_unit_test(queues queues.c)

weft_rank_program(settings_calls settings_calls.c)
weft_rank_test(settings.calls PROGRAM settings_calls RANKS 2 IN node LABELS threads)
