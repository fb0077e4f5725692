# The library, shared and static, from one set of objects.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)
# These two are loaded at run time, when a job needs them; only their headers are used here.
pkg_check_modules(FABRIC REQUIRED libfabric>=1.17)
option(WEFT_PMIX "Support PMIx launchers, if libpmix is found" ON)
if(WEFT_PMIX)
  pkg_check_modules(PMIX pmix)
endif()

# weft_sources_of(VARIABLE folder...): the C files in these folders and their subfolders.
function(weft_sources_of variable)
  list(TRANSFORM ARGN REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/*.c" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# The core runs over any transport, so the simulator and the fuzzer build it over theirs.
set(weft_core_folders src/base src/data src/dispatch src/request src/am src/group src/message
    src/collective src/team src/rma)
weft_sources_of(weft_sources ${weft_core_folders} shm fabric src/boot src/spmd)

# The build tree's headers are links to the sources', beside those that the front end generates.
if(IS_SYMLINK ${PROJECT_BINARY_DIR}/include)
  file(REMOVE ${PROJECT_BINARY_DIR}/include)
endif()
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
foreach(name weft.h weft)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/${name} ${PROJECT_BINARY_DIR}/include/${name} SYMBOLIC)
endforeach()

add_library(weft_private INTERFACE)
target_include_directories(weft_private INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})

add_library(weft_objects OBJECT ${weft_sources})
target_link_libraries(weft_objects PRIVATE weft_private PkgConfig::HWLOC)
target_include_directories(weft_objects SYSTEM PRIVATE ${FABRIC_INCLUDE_DIRS} ${PMIX_INCLUDE_DIRS})
target_compile_options(weft_objects PRIVATE -fno-semantic-interposition)
if(WEFT_PMIX AND PMIX_FOUND)
  target_compile_definitions(weft_objects PRIVATE WEFT_PMIX_LIBDIR="${PMIX_LIBDIR}")
endif()

add_library(weft SHARED $<TARGET_OBJECTS:weft_objects>)
add_library(weft_static STATIC $<TARGET_OBJECTS:weft_objects>)
add_library(Weft::weft ALIAS weft)
add_library(Weft::weft_static ALIAS weft_static)
foreach(library weft weft_static)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE Threads::Threads ${HWLOC_LINK_LIBRARIES} ${CMAKE_DL_LIBS} m)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME weft)
endforeach()
set_target_properties(weft PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                      LINK_DEPENDS ${PROJECT_SOURCE_DIR}/src/weft.map)
target_link_options(weft PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/weft.map)
