# The sources that the build writes, HC_GENERATED_SOURCES: the tables behind app/embedded.h and
# app/build_facts.h.

set(generated ${PROJECT_BINARY_DIR}/generated)
set(HC_GENERATED_SOURCES ${generated}/embedded.c ${generated}/build_facts.c)

# The list is a file of its own, so that removing an input rebuilds the table too.
file(GLOB_RECURSE inputs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/inputs/*)
list(FILTER inputs EXCLUDE REGEX "/\\.[^/]*$|~$") # editors' leavings
file(CONFIGURE OUTPUT ${generated}/inputs.txt CONTENT "${inputs}")
add_custom_command(OUTPUT ${generated}/embedded.c
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/inputs -DLIST=${generated}/inputs.txt
          -DOUTPUT=${generated}/embedded.c -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
  DEPENDS ${inputs} ${generated}/inputs.txt ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
  VERBATIM)

# Joins words into the inside of a C string.
function(hc_c_string variable)
  list(JOIN ARGN " " text)
  string(REGEX REPLACE " +" " " text "${text}")
  string(REGEX REPLACE "([\\\"])" "\\\\\\1" text "${text}")
  string(STRIP "${text}" text)
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

string(TOUPPER ${CMAKE_BUILD_TYPE} type)
hc_c_string(flags ${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${type}} ${HC_C_FLAGS} ${HC_CPU_KERNEL_FLAGS}
            ${OpenMP_C_FLAGS})
hc_c_string(gpu_flags ${HC_GPU_FLAGS})
hc_c_string(gpu_targets ${HC_GPU_TARGETS})
configure_file(${CMAKE_CURRENT_LIST_DIR}/build_facts.c.in ${generated}/build_facts.c @ONLY)

# Runs at every build, and touches its header only when the commit has changed.
add_custom_target(build_facts
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${generated}/commit.h
          -P ${CMAKE_CURRENT_LIST_DIR}/commit.cmake
  BYPRODUCTS ${generated}/commit.h
  VERBATIM)
