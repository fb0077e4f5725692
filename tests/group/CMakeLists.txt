weft_unit_test(rank_map rank_map.c)
