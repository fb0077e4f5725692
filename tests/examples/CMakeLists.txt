foreach(example hello graph_search hash_table halo_exchange work_queue)
  add_executable(example_${example} ${PROJECT_SOURCE_DIR}/docs/examples/${example}.c)
  target_link_libraries(example_${example} PRIVATE weft)
endforeach()

foreach(example graph_search hash_table halo_exchange work_queue)
  weft_rank_test(example.${example} PROGRAM example_${example} IN node mixed)
  weft_test(example.${example}.alone COMMAND example_${example} LABELS ranks)
endforeach()

weft_test(example.hello COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/hello.sh LABELS ranks)
