cmake_minimum_required(VERSION 3.21)
project(Halocline VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(HALOCLINE_ARCH native CACHE STRING "The CPU to compile for, as -march takes it")
set(HALOCLINE_PRECISION double CACHE STRING "double or single")

set(HDF5_PREFER_PARALLEL ON)
find_package(MPI 3.1 REQUIRED COMPONENTS C)
find_package(HDF5 REQUIRED COMPONENTS C HL)
find_package(OpenMP COMPONENTS C)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

add_library(settings INTERFACE)
target_include_directories(settings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(settings INTERFACE _GNU_SOURCE
  $<$<STREQUAL:${HALOCLINE_PRECISION},single>:HC_SINGLE>)
target_compile_options(settings INTERFACE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
  -march=${HALOCLINE_ARCH} -ffp-contract=off -fno-math-errno -fno-trapping-math)
target_link_libraries(settings INTERFACE MPI::MPI_C Threads::Threads m
  $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_C>)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS memory/*.c grid/*.c comm/*.c physics/*.c verify/*.c)
list(FILTER sources EXCLUDE REGEX "/verify/tests/")
set(kernels ${sources})
list(FILTER kernels INCLUDE REGEX "_kernel\\.c$")

add_library(core STATIC ${sources})
target_link_libraries(core PUBLIC settings)
if(kernels)
  add_library(emulated OBJECT ${kernels})
  target_compile_definitions(emulated PRIVATE HC_EMULATED)
  target_compile_options(emulated PRIVATE -O1)
  target_link_libraries(emulated PRIVATE settings)
  target_sources(core PRIVATE $<TARGET_OBJECTS:emulated>)
endif()
