# What a simulator needs to run the fabric's data path: that, and the network under it.
set(data_path address buffers control direct fabric failure memory order path peer pieces progress reach
              receive recover report restart retain retry send send_buffers watch)
list(TRANSFORM data_path REPLACE ".+" "${PROJECT_SOURCE_DIR}/fabric/\\0.c")
set(simulated_network connections.c faults.c outstanding.c provider.c rails.c)
list(TRANSFORM simulated_network PREPEND "${CMAKE_CURRENT_LIST_DIR}/")
