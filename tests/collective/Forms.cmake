weft_rank_program(collective_forms forms.c forms_buffers.c forms_errors.c forms_moves.c
                  forms_reductions.c forms_trial.c)
weft_rank_test(collective.forms PROGRAM collective_forms)
weft_rank_test(collective.forms.alone PROGRAM collective_forms RANKS 1 IN node)
weft_rank_test(collective.forms.pair PROGRAM collective_forms RANKS 2 IN node fabric
               ENV TEST_SEED=1)
weft_rank_test(collective.forms.odd PROGRAM collective_forms RANKS 7 IN node mixed ENV TEST_SEED=2)
weft_rank_test(collective.forms.three PROGRAM collective_forms RANKS 3 IN queues fabric
               ENV TEST_SEED=3)
weft_rank_test(collective.forms.reproducible PROGRAM collective_forms RANKS 5 IN node mixed
               ENV TEST_SEED=4 WEFT_REPRODUCIBLE_SUMS=yes)
weft_rank_test(collective.forms.small_buffer PROGRAM collective_forms RANKS 5 IN node mixed
               ENV TEST_SEED=5 WEFT_COLLECTIVE_BUFFER=64K)
weft_rank_test(collective.forms.surveys PROGRAM collective_forms RANKS 5 IN mixed
               ENV TEST_SEED=6 WEFT_COLLECTIVE_ALGORITHMS=alltoall_survey,gather_survey,scatter_survey
               ARGS every_form_and_root small_sizes short_blocks)
weft_rank_test(collective.forms.never_eager PROGRAM collective_forms RANKS 2 IN node
               ENV WEFT_EAGER_THRESHOLD=0 WEFT_SINGLE_COPY=no ARGS short_blocks)
