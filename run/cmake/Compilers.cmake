# Chooses the C compiler's flags. They go on the interface target `settings`.

function(hc_require_choice option)
  if(NOT "${${option}}" IN_LIST ARGN)
    list(JOIN ARGN ", " choices)
    message(FATAL_ERROR "${option} is '${${option}}'. Choose one of: ${choices}.")
  endif()
  set_property(CACHE ${option} PROPERTY STRINGS ${ARGN})
endfunction()

hc_require_choice(HALOCLINE_PRECISION double single)
hc_require_choice(HALOCLINE_GPU none cuda hip)
hc_require_choice(HALOCLINE_GPU_TILE 32x8 32x6 32x4)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(CheckCCompilerFlag)

# The same bits everywhere need IEEE arithmetic as written: no contraction into fma, no
# reassociation and no flushing of denormals. Giving up errno and traps changes no result, and lets
# loops with branches vectorise.
set(warnings -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
set(arithmetic -ffp-contract=off -fno-math-errno -fno-trapping-math)
if(CMAKE_C_COMPILER_ID MATCHES "Clang|LLVM")
  list(APPEND warnings -Wno-pass-failed) # a loop that stays scalar is slow, not wrong
endif()
if(CMAKE_C_COMPILER_ID STREQUAL "IntelLLVM") # fast math by default
  list(PREPEND arithmetic -fp-model=precise -no-ftz)
elseif(CMAKE_C_COMPILER_ID STREQUAL "NVHPC")
  set(warnings "")
  set(arithmetic -Kieee -Mnofma -Mnoflushz -Mnodaz)
elseif(NOT CMAKE_C_COMPILER_ID MATCHES "GNU|Clang|Cray") # Cray's cc is built on Clang
  message(WARNING "Trying GCC's flags for strict arithmetic on ${CMAKE_C_COMPILER_ID}.")
endif()

if(HALOCLINE_ARCH STREQUAL "none")
  set(target_cpu "")
elseif(CMAKE_C_COMPILER_ID STREQUAL "NVHPC")
  set(target_cpu -tp=${HALOCLINE_ARCH})
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm|ppc)" AND NOT HALOCLINE_ARCH MATCHES "^armv")
  set(target_cpu -mcpu=${HALOCLINE_ARCH})
else()
  set(target_cpu -march=${HALOCLINE_ARCH})
endif()
if(target_cpu)
  string(MAKE_C_IDENTIFIER "HC_ACCEPTS${target_cpu}" accepted)
  check_c_compiler_flag(${target_cpu} ${accepted})
  if(NOT ${accepted})
    message(FATAL_ERROR "${CMAKE_C_COMPILER} refuses ${target_cpu}. Set HALOCLINE_ARCH to a CPU "
                        "that it knows, or to none.")
  endif()
endif()

# Compilers otherwise keep to half of an AVX-512 register.
check_c_compiler_flag(-mprefer-vector-width=512 HC_ACCEPTS_WIDE_VECTORS)
if(HC_ACCEPTS_WIDE_VECTORS)
  list(APPEND target_cpu -mprefer-vector-width=512)
endif()

# The first two passes turn selects into branches, and GCC then leaves the loop scalar. The third
# keeps loaded values for a later iteration, in registers that the loops cannot spare.
set(HC_CPU_KERNEL_FLAGS "")
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  set(HC_CPU_KERNEL_FLAGS -fno-tree-sink -fno-thread-jumps -fno-predictive-commoning)
endif()

set(sanitizers "")
if(HALOCLINE_SANITIZE)
  set(sanitizers -fsanitize=${HALOCLINE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # In kernels these take minutes to compile, and the address check sees the same faults.
  list(APPEND HC_CPU_KERNEL_FLAGS -fno-sanitize=null,alignment,object-size,pointer-overflow
    -fno-sanitize-address-use-after-scope)
endif()

set(HC_C_FLAGS ${target_cpu} ${arithmetic} ${sanitizers})
string(REGEX REPLACE "(.+)x(.+)" "HC_GPU_TILE_X=\\1;HC_GPU_TILE_Y=\\2" HC_DEFINITIONS
  ${HALOCLINE_GPU_TILE})
if(HALOCLINE_PRECISION STREQUAL "single")
  list(APPEND HC_DEFINITIONS HC_SINGLE)
endif()
if(NOT HALOCLINE_GPU STREQUAL "none")
  string(TOUPPER ${HALOCLINE_GPU} platform)
  list(APPEND HC_DEFINITIONS HC_WITH_GPU HC_${platform})
endif()
if(HALOCLINE_STRICT)
  list(APPEND warnings -Werror)
endif()

add_library(settings INTERFACE)
target_include_directories(settings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(settings INTERFACE _GNU_SOURCE ${HC_DEFINITIONS})
target_compile_options(settings INTERFACE ${warnings} ${HC_C_FLAGS})
# Linking decides whether a program starts with denormals flushed.
target_link_options(settings INTERFACE ${arithmetic} ${sanitizers})
