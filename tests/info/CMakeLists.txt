weft_test(info COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/info.sh)
