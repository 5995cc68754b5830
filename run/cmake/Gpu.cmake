# Sets up CUDA or HIP. Host code gets the runtime's headers and library through `settings`, and
# hc_add_gpu_kernels(library kernels...) compiles kernel files for the device.

# HC_GPU_FLAGS: the same bits as the CPU need no contraction, IEEE division and denormals.
if(HALOCLINE_GPU STREQUAL "cuda")
  set(chosen "${CMAKE_CUDA_ARCHITECTURES}$ENV{CUDAARCHS}")
  enable_language(CUDA)
  if(chosen STREQUAL "")
    # Hopper (90) needs CUDA 11.8. Without it, the driver compiles Ampere's code (80) when it runs.
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-arch OUTPUT_VARIABLE known)
    set(chosen 80)
    if(known MATCHES "compute_90")
      set(chosen 80-real 90)
    endif()
    set(CMAKE_CUDA_ARCHITECTURES ${chosen} CACHE STRING "The NVIDIA GPUs to compile for" FORCE)
  endif()
  find_package(CUDAToolkit 11.7 REQUIRED) # for __grid_constant__
  set(HC_GPU_LANGUAGE CUDA)
  set(HC_GPU_TARGETS ${CMAKE_CUDA_ARCHITECTURES})
  set(HC_GPU_FLAGS --fmad=false --prec-div=true --prec-sqrt=true --ftz=false -lineinfo)
  set(HC_GPU_CHECKS -Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers -Xptxas=-warn-spills)
  if(HALOCLINE_STRICT)
    list(APPEND HC_GPU_CHECKS --Werror=all-warnings)
  endif()
  # Shared, and after MPI: a GPU-aware MPICH intercepts cudaFree to drop its registrations.
  set(CMAKE_CUDA_RUNTIME_LIBRARY None)
  target_link_libraries(MPI::MPI_C INTERFACE CUDA::cudart)
else()
  if(NOT DEFINED CMAKE_HIP_ARCHITECTURES)
    set(CMAKE_HIP_ARCHITECTURES gfx90a CACHE STRING "The AMD GPUs to compile for")
  endif()
  set(HC_GPU_TARGETS ${CMAKE_HIP_ARCHITECTURES})
  set(HC_GPU_FLAGS
    -ffp-contract=off -fhip-fp32-correctly-rounded-divide-sqrt -fno-gpu-flush-denormals-to-zero)
  # Or the constants of the equation of state stay in 70 registers through the loop over levels.
  list(APPEND HC_GPU_FLAGS -mllvm -disable-machine-licm)
  set(HC_GPU_CHECKS -Wall -Wextra -Wno-missing-field-initializers)
  if(HALOCLINE_STRICT)
    list(APPEND HC_GPU_CHECKS -Werror -Rpass-analysis=kernel-resource-usage)
    set(CMAKE_HIP_COMPILER_LAUNCHER
      sh ${CMAKE_CURRENT_LIST_DIR}/refuse-spills.sh ${CMAKE_HIP_COMPILER_LAUNCHER})
  endif()

  set(rocm HINTS ENV ROCM_PATH PATHS /opt/rocm)
  find_program(HIPCC hipcc ${rocm} PATH_SUFFIXES bin)
  # CMake's HIP language needs ROCm's own layout. Debian's differs, so there hipcc is called directly.
  if(CMAKE_HIP_COMPILER OR DEFINED ENV{HIPCXX} OR NOT HIPCC MATCHES "^(/usr)?/bin/"
     OR EXISTS /opt/rocm)
    enable_language(HIP)
    set(HC_GPU_LANGUAGE HIP)
  endif()

  find_path(HIP_INCLUDE_DIR hip/hip_runtime_api.h ${rocm} PATH_SUFFIXES include REQUIRED
    HINTS ${CMAKE_HIP_COMPILER_ROCM_ROOT})
  find_library(HIP_LIBRARY amdhip64 ${rocm} PATH_SUFFIXES lib REQUIRED
    HINTS ${CMAKE_HIP_COMPILER_ROCM_ROOT})
  target_include_directories(settings SYSTEM INTERFACE ${HIP_INCLUDE_DIR})
  target_compile_definitions(settings INTERFACE __HIP_PLATFORM_AMD__)
  target_link_libraries(MPI::MPI_C INTERFACE ${HIP_LIBRARY} stdc++)

  # Timer regions become ranges for rocprof. memory/device_gpu.c tries the headers in this order.
  set(roctx "")
  if(EXISTS ${HIP_INCLUDE_DIR}/rocprofiler-sdk-roctx/roctx.h)
    set(roctx rocprofiler-sdk-roctx)
  elseif(EXISTS ${HIP_INCLUDE_DIR}/roctracer/roctx.h)
    set(roctx roctx64)
  endif()
  if(roctx)
    cmake_path(GET HIP_LIBRARY PARENT_PATH folder)
    find_library(ROCTX_LIBRARY ${roctx} HINTS ${folder} REQUIRED)
    target_link_libraries(settings INTERFACE ${ROCTX_LIBRARY})
  endif()
endif()

if(HC_GPU_LANGUAGE)
  set(prefix CMAKE_${HC_GPU_LANGUAGE})
  set(${prefix}_STANDARD 17)
  set(HC_GPU_COMPILER "${${prefix}_COMPILER_ID} ${${prefix}_COMPILER_VERSION}")
else()
  find_program(HIPCONFIG hipconfig REQUIRED)
  execute_process(COMMAND ${HIPCONFIG} --version OUTPUT_VARIABLE version
    OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(HC_GPU_COMPILER "hipcc ${version}")
endif()

function(hc_compile_with_hipcc source object)
  list(TRANSFORM CMAKE_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE targets)
  list(TRANSFORM HC_DEFINITIONS PREPEND -D OUTPUT_VARIABLE definitions)
  separate_arguments(extra UNIX_COMMAND "${CMAKE_HIP_FLAGS}")
  cmake_path(GET source FILENAME name)
  add_custom_command(OUTPUT ${object}
    COMMAND ${CMAKE_HIP_COMPILER_LAUNCHER} ${HIPCC} ${targets} -std=c++17 -O3 -fPIE ${HC_GPU_FLAGS}
            ${HC_GPU_CHECKS} ${extra} ${definitions} -I${PROJECT_SOURCE_DIR} -MD -MF ${object}.d
            -c ${source} -o ${object}
    DEPENDS ${source}
    DEPFILE ${object}.d
    COMMENT "Building HIP object for ${name}"
    VERBATIM)
endfunction()

# A file has one language in CMake, so each kernel gets a one-line source that includes it.
function(hc_add_gpu_kernels library)
  set(sources "")
  foreach(kernel IN LISTS ARGN)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${kernel})
    string(REGEX REPLACE "\\.c$" "" source ${PROJECT_BINARY_DIR}/gpu/${name})
    if(HALOCLINE_GPU STREQUAL "cuda")
      string(APPEND source .cu)
    else()
      string(APPEND source .hip)
    endif()
    file(CONFIGURE OUTPUT ${source} CONTENT "#include \"${name}\"\n")
    list(APPEND sources ${source})
  endforeach()

  if(HC_GPU_LANGUAGE)
    add_library(${library}_gpu OBJECT ${sources})
    target_include_directories(${library}_gpu PRIVATE ${PROJECT_SOURCE_DIR})
    target_compile_definitions(${library}_gpu PRIVATE ${HC_DEFINITIONS})
    target_compile_options(${library}_gpu PRIVATE ${HC_GPU_FLAGS} ${HC_GPU_CHECKS})
    set_target_properties(${library}_gpu PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:${library}_gpu>)
  else()
    foreach(source IN LISTS sources)
      hc_compile_with_hipcc(${source} ${source}.o)
      target_sources(${library} PRIVATE ${source}.o)
    endforeach()
  endif()
endfunction()
