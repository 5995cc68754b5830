# What ./check needs. None of it is in the default build, so an unfinished exercise never breaks the
# model's build, and that needs no C++ compiler.

# The lessons: checks/NAME.c and the file that ./check has named in NAME.c make exercise_NAME.
add_library(course OBJECT checks/harness.c)
target_link_libraries(course PUBLIC core)
foreach(name corners staging streams overlap arenas scaling)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
  if(NOT EXISTS ${source})
    file(TOUCH ${source})
  endif()
  hc_add_program(exercise_${name} ${source} checks/${name}.c)
  target_link_libraries(exercise_${name} PRIVATE course)
endforeach()
target_link_options(exercise_overlap PRIVATE LINKER:--wrap=hc_halo_progress) # to count the polls
target_link_options(exercise_staging PRIVATE LINKER:--wrap=hc_device_copy)   # to hurry the copies

# The steps: the script `compile SOURCE -o PROGRAM` builds a CUDA file for this build's GPU, or else
# for the stand-in.
set(flags ${CMAKE_CURRENT_SOURCE_DIR} ${MPI_C_INCLUDE_DIRS})
list(TRANSFORM flags PREPEND -I)
list(APPEND flags -std=c++17)
set(libraries ${MPI_C_LIBRARIES})
foreach(library IN LISTS MPI_C_LIBRARIES)
  cmake_path(GET library PARENT_PATH folder)
  list(APPEND libraries -rpath=${folder})
endforeach()
list(TRANSFORM libraries PREPEND "-Xlinker;")

set(HC_STAND_IN ${PROJECT_SOURCE_DIR}/verify/tests/stand_in)
set(strict -Wall -Wextra -Werror)
set(solution ${PROJECT_BINARY_DIR}/tests/diffusion)
if(HALOCLINE_GPU STREQUAL "cuda")
  list(GET HC_GPU_TARGETS 0 target)
  string(REGEX REPLACE "-(real|virtual)$" "" target ${target})
  string(REGEX REPLACE "^([0-9].*)" "sm_\\1" target ${target})
  set(compiler ${CMAKE_CUDA_COMPILER} -O2 -arch=${target} -cudart shared)
  set(strict --Werror=all-warnings -Xcompiler=-Wall,-Wextra)
  list(APPEND libraries -Xlinker -rpath=${CUDAToolkit_LIBRARY_DIR})
elseif(HALOCLINE_GPU STREQUAL "hip")
  list(TRANSFORM HC_GPU_TARGETS PREPEND --offload-arch= OUTPUT_VARIABLE targets)
  set(compiler ${HIPCC} -O2 -Wall ${targets})
else()
  include(${HC_STAND_IN}/StandIn.cmake)
  add_library(course_stand_in OBJECT ${STAND_IN_RUNTIME} ${HC_STAND_IN}/mpi.c
    ${HC_STAND_IN}/mpi_log.c ${HC_STAND_IN}/../preload/yield.c)
  target_link_libraries(course_stand_in PRIVATE core)
  add_custom_target(steps DEPENDS course_stand_in core)
  set(solution ${PROJECT_BINARY_DIR}/stand-in/cuda/tests/diffusion)
  set(stand_in_parts course_stand_in $<TARGET_OBJECTS:course_stand_in> core
    ${HC_STAND_IN}/include/cuda_runtime.h ${HC_STAND_IN}/chevrons.sed)
  string(REPLACE "SHELL:" "" checked "${STAND_IN_KERNEL_FLAGS}")
  string(REPLACE " " ";" checked "${checked}")
  set(compiler ${CMAKE_C_COMPILER} ${checked} -Wall -Wno-unused -no-pie -I${PROJECT_SOURCE_DIR}
    -I${HC_STAND_IN}/include)
  list(PREPEND libraries $<TARGET_OBJECTS:course_stand_in> $<TARGET_FILE:core>)
  list(APPEND libraries -lstdc++ -lm -ldl -pthread ${OpenMP_C_FLAGS})
endif()
configure_file(checks/compile.in compile.in @ONLY)
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/compile INPUT ${CMAKE_CURRENT_BINARY_DIR}/compile.in)

# The steps' solution, where run/gpu-check looks for it.
if(NOT HALOCLINE_STRICT)
  set(strict "")
endif()
cmake_path(GET solution PARENT_PATH folder)
add_custom_command(OUTPUT ${solution}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
  COMMAND ${CMAKE_CURRENT_BINARY_DIR}/compile ${CMAKE_CURRENT_SOURCE_DIR}/solutions/diffusion.cu
          -o ${solution} ${strict}
  DEPENDS solutions/diffusion.cu gpu.h ${CMAKE_CURRENT_BINARY_DIR}/compile ${stand_in_parts}
  VERBATIM)
add_custom_target(diffusion DEPENDS ${solution})
