weft_rank_program(job_scenario scenario.c scenario_caller.c scenario_exit.c scenario_limit.c
                  scenario_wait.c)
weft_unit_test(exit_protocol exit_protocol.c)
add_subdirectory(dynamic)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
foreach(name start exit pmi)
  weft_test(job.${name} COMMAND python3 -B ${here}/test_${name}.py LABELS ranks SECONDS 300)
endforeach()
# These trace ranks, limit their memory or link programs of their own, so they are not for sanitizers.
foreach(name reports docs)
  weft_test(job.${name} COMMAND python3 -B ${here}/test_${name}.py)
endforeach()
weft_test(job.counts COMMAND python3 -B ${here}/test_scale.py Counts LABELS ranks)
weft_test(job.large COMMAND python3 -B ${here}/test_scale.py LargeJob)
weft_test(job.restrictions COMMAND python3 -B ${here}/test_limits.py Restrictions)
weft_test(job.containers COMMAND python3 -B ${here}/test_limits.py Containers)

function(launcher_test name rig class)
  weft_test(job.${name} COMMAND ${rig} python3 -B ${here}/test_launchers.py ${class}
            ENV TEST_LIBRARY=$<TARGET_FILE:weft> LABELS rig launchers SECONDS 300)
endfunction()

launcher_test(hydra ${here}/isolated Hydra)
launcher_test(srun_pmi2 ${PROJECT_SOURCE_DIR}/tests/rigs/with-slurm SlurmPmi2)
if(WEFT_PMIX AND PMIX_FOUND)
  launcher_test(mpirun ${here}/isolated OpenMpi)
  launcher_test(srun_pmix ${PROJECT_SOURCE_DIR}/tests/rigs/with-slurm SlurmPmix)
endif()
