weft_rank_program(job_family family.c exercise.c)
weft_rank_program(job_ports ports.c exercise.c)
weft_rank_program(job_partner partner.c exercise.c)
weft_unit_test(port_name port_name.c)

set(loopback WEFT_INTERFACE=127.0.0.1)
set(start ${PROJECT_BINARY_DIR}/bin/weftrun --universe-size 99 -n 2)
set(family $<TARGET_FILE:job_family>)
weft_test(job.spawn.node COMMAND ${start} ${family} ENV ${loopback} LABELS ranks node threads)
weft_test(job.spawn.mixed COMMAND ${start} --virtual-nodes 2 ${family} one_team elder
          ENV ${loopback} LABELS ranks mixed)
weft_test(job.spawn.no_helper COMMAND ${start} ${family} one_team stable_numbers
          ENV ${loopback} WEFT_HELPER=no LABELS ranks node)
weft_rank_test(job.ports PROGRAM job_ports RANKS 3 IN node ENV ${loopback})

set(jobs python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_jobs.py)
weft_test(job.meetings COMMAND ${jobs} Separate Spawned ENV ${loopback} LABELS ranks SECONDS 300)
weft_test(job.meetings.hosts COMMAND ${PROJECT_SOURCE_DIR}/tests/rigs/hosts run 3 ${jobs} Hosts
          LABELS rig launchers SECONDS 300)
