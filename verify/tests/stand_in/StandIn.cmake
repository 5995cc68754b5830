# The stand-in's sources, and the flags of kernels that run on it. The course uses them too.

set(STAND_IN_RUNTIME devices.c launch.c log.c memory.c streams.c)
list(TRANSFORM STAND_IN_RUNTIME PREPEND ${CMAKE_CURRENT_LIST_DIR}/)

# A call before each load and store of a kernel, with no sanitizer's library behind it.
set(STAND_IN_KERNEL_FLAGS -O1 -fsanitize=kernel-address -Wno-unknown-pragmas)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  set(prefix "--param ")
else()
  set(prefix "-mllvm -")
endif()
foreach(off instrumentation-with-call-threshold stack globals)
  list(APPEND STAND_IN_KERNEL_FLAGS "SHELL:${prefix}asan-${off}=0")
endforeach()
