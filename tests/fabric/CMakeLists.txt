weft_unit_test(fabric_logic logic.c addresses.c plans.c order.c paths.c environment.c)
weft_unit_test(fabric_transport transport.c harness.c frames.c loans.c sleep.c direct.c
               failures.c losses.c slow_peers.c outside_peers.c)
set_tests_properties(unit.fabric_transport PROPERTIES LABELS "unit;provider")

add_executable(fabric_nearest nearest.c harness.c)
target_link_libraries(fabric_nearest PRIVATE weft_private weft_static PkgConfig::CMOCKA)
foreach(program unit_fabric_logic unit_fabric_transport fabric_nearest)
  target_include_directories(${program} SYSTEM PRIVATE ${FABRIC_INCLUDE_DIRS})
endforeach()

weft_rank_program(fabric_job job.c)
weft_rank_test(fabric.job PROGRAM fabric_job RANKS 2 IN fabric ARGS handlers talk direct descriptors)
weft_rank_test(fabric.large_frames PROGRAM fabric_job RANKS 2 IN fabric
  ARGS message_frames reused_buffer accumulate_frames ENV WEFT_PROVIDER=tcp WEFT_FRAGMENT_SIZE=1M)

foreach(case docker0 dead_network routed ipv6 interface nearest ports unreachable partition
        one_machine library reset reset_without_thread reset_on_one_side reset_of_transfer
        stripes failover link_down forgotten stays_unreachable)
  weft_test(networks.${case} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/networks.sh ${case} LABELS networks)
endforeach()
