# The source that the build writes, HC_GENERATED_SOURCES: the tables behind app/generated.h.

set(generated ${PROJECT_BINARY_DIR}/generated)
set(HC_GENERATED_SOURCES ${generated}/generated.c)

# Each file of inputs/ becomes an array. CMake runs again when one is added, changed or removed.
file(GLOB_RECURSE inputs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/inputs/*)
list(FILTER inputs EXCLUDE REGEX "/\\.[^/]*$|~$") # hidden files and editors' backups
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs})
set(embedded "")
foreach(file IN LISTS inputs)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR}/inputs ${file})
  file(SIZE ${file} size)
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(APPEND embedded
    "    {\"${name}\", (const char *)(const unsigned char[]){${bytes}0}, ${size}},\n")
endforeach()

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
configure_file(${CMAKE_CURRENT_LIST_DIR}/generated.c.in ${HC_GENERATED_SOURCES} @ONLY)

# Runs at every build, and touches its header only when the commit has changed.
add_custom_target(build_facts
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${generated}/commit.h
          -P ${CMAKE_CURRENT_LIST_DIR}/commit.cmake
  BYPRODUCTS ${generated}/commit.h
  VERBATIM)
