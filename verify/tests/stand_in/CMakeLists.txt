# The stand-in for the GPU runtime, and Halocline on it. The target `stand_in` builds all of these
# in the folder stand-in/ of the build:
#   cuda/halocline, hip/halocline      the program, with memory/device_gpu.c on the stand-in
#   cuda/tests/, hip/tests/            two unit tests on it, and the stand-in's own test
#   cuda/tests/diffusion               the course's program
#   covered/X/halocline                the program, with gcov's counters in memory/device_gpu.c

include(${CMAKE_CURRENT_SOURCE_DIR}/StandIn.cmake)

set(kernels ${core_sources})
list(FILTER kernels INCLUDE REGEX "_kernel\\.c$")
add_library(stand_in_kernels OBJECT ${kernels} ../support/vocabulary_kernel.c)
target_compile_options(stand_in_kernels PRIVATE ${STAND_IN_KERNEL_FLAGS}
  -include ${CMAKE_CURRENT_SOURCE_DIR}/kernels.h)
target_link_libraries(stand_in_kernels PRIVATE settings)

foreach(platform cuda hip)
  add_library(stand_in_${platform} STATIC ${STAND_IN_RUNTIME})
  target_include_directories(stand_in_${platform} BEFORE PUBLIC include)
  target_link_libraries(stand_in_${platform} PUBLIC core)
endforeach()
target_compile_definitions(stand_in_hip PUBLIC STAND_IN_HIP)

set_source_files_properties(${PROJECT_SOURCE_DIR}/comm/gpu_aware.c PROPERTIES
  COMPILE_OPTIONS "-include;${CMAKE_CURRENT_SOURCE_DIR}/mpi_query.h")

add_custom_target(stand_in DEPENDS halocline diffusion yield sample_node mock_nvml)

# Its own memory/device_gpu.c and comm/gpu_aware.c come ahead of those in the library.
function(hc_add_stand_in_program path platform source)
  string(MAKE_C_IDENTIFIER stand_in_${path} name)
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path FILENAME file)
  hc_add_test_program(${name} ${source})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME ${file} ENABLE_EXPORTS ON
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in/${folder})
  target_sources(${name} PRIVATE ${PROJECT_SOURCE_DIR}/memory/device_gpu.c)
  if(NOT platform STREQUAL "none")
    string(TOUPPER ${platform} macro)
    target_sources(${name} PRIVATE
      mpi.c ${PROJECT_SOURCE_DIR}/comm/gpu_aware.c $<TARGET_OBJECTS:stand_in_kernels>)
    target_compile_definitions(${name} PRIVATE HC_WITH_GPU HC_${macro})
    target_link_libraries(${name} PRIVATE stand_in_${platform})
  endif()
  add_dependencies(stand_in ${name})
endfunction()

foreach(platform cuda hip)
  hc_add_stand_in_program(${platform}/halocline ${platform} ${PROJECT_SOURCE_DIR}/app/main.c)
  hc_add_stand_in_program(${platform}/tests/unit_device ${platform} ../unit/test_device.c)
  hc_add_stand_in_program(${platform}/tests/runtime ${platform} test_runtime.c)
  hc_add_stand_in_program(${platform}/tests/unit_vocabulary ${platform} ../unit/test_vocabulary.c)
  foreach(test unit_device unit_vocabulary runtime)
    hc_add_test(stand_in_${platform}_${test} stand-in
      $<TARGET_FILE:stand_in_${platform}_tests_${test}>)
  endforeach()
  target_compile_options(stand_in_${platform}_tests_runtime PRIVATE ${STAND_IN_KERNEL_FLAGS})
endforeach()

# Each branch of the preprocessor in memory/device_gpu.c is in one of these.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  foreach(variant cuda hip old_hip none)
    string(REPLACE old_ "" platform ${variant})
    hc_add_stand_in_program(covered/${variant}/halocline ${platform} ${PROJECT_SOURCE_DIR}/app/main.c)
    set(name stand_in_covered_${variant}_halocline)
    target_sources(${name} PRIVATE coverage.c)
    target_compile_options(${name} PRIVATE "SHELL:-O0 --coverage")
    target_link_options(${name} PRIVATE --coverage LINKER:--wrap=_exit)
  endforeach()
  target_compile_definitions(stand_in_covered_old_hip_halocline PRIVATE HIP_VERSION=50200000)
endif()

file(GLOB sources CONFIGURE_DEPENDS ../e2e/stand_in_*.py)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  hc_add_python_test(e2e_${name} stand-in ${source})
endforeach()
set_tests_properties(e2e_stand_in_gpu_check e2e_stand_in_course PROPERTIES COST 100) # the longest first
