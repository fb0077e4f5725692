weft_unit_test(fabric_transport transport.c crew.c frames.c sleep.c direct.c failures.c)
target_include_directories(unit_fabric_transport SYSTEM PRIVATE ${FABRIC_INCLUDE_DIRS})
