weft_unit_test(parse parse.c)
weft_unit_test(settings settings.c capture.c)
weft_unit_test(errors errors.c capture.c)
weft_unit_test(queues queues.c)
