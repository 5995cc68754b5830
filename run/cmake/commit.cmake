# A script: writes the commit of the tree at SOURCE to the header OUTPUT, if it has changed.

set(commit unknown)
if(EXISTS ${SOURCE}/.git)
  execute_process(COMMAND git -C ${SOURCE} describe --always --dirty --abbrev=12 --exclude=*
    RESULT_VARIABLE failed OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT failed)
    set(commit ${answer})
  endif()
elseif(EXISTS ${SOURCE}/run/cmake/commit.h) # a source package
  configure_file(${SOURCE}/run/cmake/commit.h ${OUTPUT} COPYONLY)
  return()
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "#define HC_COMMIT \"${commit}\"\n")
