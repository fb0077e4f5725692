set(here ${CMAKE_CURRENT_SOURCE_DIR})
weft_test(project.includes COMMAND python3 ${here}/includes.py)
if(NOT WEFT_SANITIZE)
  weft_test(project.globals COMMAND python3 ${here}/globals.py $<TARGET_FILE:weft_static>)
  weft_test(project.exports COMMAND ${here}/exports
            $<TARGET_FILE:weft> $<TARGET_FILE:weft_static> $<TARGET_FILE:weft_mpi>)
endif()
weft_test(project.interface COMMAND ${here}/interface check ${PROJECT_BINARY_DIR} LABELS rig interface)
weft_test(project.interface-bites COMMAND ${here}/interface-bites LABELS rig interface SECONDS 300)
