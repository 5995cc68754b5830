# Halocline's build. docs/building.md describes the options; the details are in run/cmake/.
cmake_minimum_required(VERSION 3.21)
project(Halocline VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "An ocean model that measures and checks a machine")

set(HALOCLINE_ARCH native CACHE STRING "The CPU to compile for; none leaves it to the compiler")
set(HALOCLINE_GPU none CACHE STRING "The GPU back end: none, cuda or hip")
set(HALOCLINE_GPU_TILE 32x8 CACHE STRING "The columns of a GPU's thread block")
set(HALOCLINE_PRECISION double CACHE STRING "The precision of the state: double or single")
set(HALOCLINE_MPI "" CACHE STRING "Which of Debian's MPIs to use, with its HDF5: mpich or openmpi")
set(HALOCLINE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")
set(HALOCLINE_REFERENCE "" CACHE FILEPATH "Another build's binary, for the tests to compare with")
option(HALOCLINE_OPENMP "Use OpenMP threads if the compiler has them" ON)
option(HALOCLINE_STRICT "Make errors of warnings and of register spills in GPU kernels" OFF)
option(HALOCLINE_TESTS "Build the tests if cmocka is there" ON)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/run/cmake)
include(Compilers)    # the target `settings`, which everything links
include(Dependencies)
include(Kernels)      # hc_add_library and hc_add_program
include(Generated)    # inputs/ and the build's facts, as C

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS memory/*.c grid/*.c comm/*.c physics/*.c verify/*.c)
file(GLOB_RECURSE test_sources verify/tests/*.c)
list(REMOVE_ITEM core_sources ${test_sources})
hc_add_library(core ${core_sources})
target_link_libraries(core PUBLIC jansson)

file(GLOB_RECURSE app_sources CONFIGURE_DEPENDS app/*.c)
list(FILTER app_sources EXCLUDE REGEX "/app/main\\.c$")
hc_add_library(app ${app_sources} ${HC_GENERATED_SOURCES})
target_link_libraries(app PUBLIC core hdf5_parallel)
add_dependencies(app build_facts)

hc_add_program(halocline app/main.c)
target_link_libraries(halocline PRIVATE app)
set_target_properties(halocline PROPERTIES ENABLE_EXPORTS ON) # names in backtraces
include(Install)
add_subdirectory(docs/course EXCLUDE_FROM_ALL) # the exercises

if(HALOCLINE_TESTS)
  enable_testing()
  add_subdirectory(verify/tests)
endif()
