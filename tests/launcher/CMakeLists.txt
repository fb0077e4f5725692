foreach(part hosts protocol binding verdict spawn scale)
  weft_unit_test(weftrun_${part} unit_${part}.c)
  target_include_directories(unit_weftrun_${part} PRIVATE ${PROJECT_SOURCE_DIR}/tools)
  target_link_libraries(unit_weftrun_${part} PRIVATE weftrun_parts)
endforeach()

weft_rank_program(launcher_endings endings.c)

set(python python3 -B)
foreach(script launch streams endings hosts tree mpiexec)
  weft_test(weftrun.${script} COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/test_${script}.py
            ENV TEST_LIBDIR=${CMAKE_INSTALL_LIBDIR} LABELS launcher SECONDS 300)
endforeach()

set(rigs ${PROJECT_SOURCE_DIR}/tests/rigs)
weft_test(weftrun.sshd LABELS rig ssh SECONDS 300
  COMMAND ${rigs}/hosts run 3 ${CMAKE_CURRENT_SOURCE_DIR}/with-sshd
          ${python} ${CMAKE_CURRENT_SOURCE_DIR}/test_sshd.py)
weft_test(weftrun.slurm LABELS rig ssh SECONDS 300
  COMMAND ${rigs}/hosts run 4 ${rigs}/with-slurm --nodes h2,h3,h4
          ${python} ${CMAKE_CURRENT_SOURCE_DIR}/test_slurm.py)
