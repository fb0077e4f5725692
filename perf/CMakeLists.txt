# Everything but main, so that tests can link it too. The static library also gives it the parsers
# and the table of settings.
add_library(perf_core STATIC
  growth.c measure.c options.c support.c sweep.c trial.c tune.c
  bench/collectives.c bench/connect.c bench/floors.c bench/messages.c bench/patterns.c
  bench/reductions.c bench/stream.c bench/windows.c
  report/html.c report/load.c report/plot.c report/run.c report/save.c report/table.c)
target_include_directories(perf_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(perf_core PUBLIC weft_private weft_static Threads::Threads m)

pkg_check_modules(JANSSON IMPORTED_TARGET jansson)
if(JANSSON_FOUND)
  target_compile_definitions(perf_core PRIVATE HAVE_JANSSON)
  target_link_libraries(perf_core PRIVATE PkgConfig::JANSSON)
endif()

add_executable(weft-perf main.c)
target_link_libraries(weft-perf PRIVATE perf_core)

install(TARGETS weft-perf)
install(FILES weft-perf.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
