# `cmake --install`, and the source package of the target package_source.

include(GNUInstallDirs)

# The binary holds its decks and knows no path within the prefix, so the prefix can be moved.
set_target_properties(halocline PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS halocline)
install(DIRECTORY inputs DESTINATION ${CMAKE_INSTALL_DATADIR}/halocline)
install(FILES docs/halocline.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/halocline OPTIONAL)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/halocline PATTERN *.1 EXCLUDE)

# Each Python tool stays beside its modules, and a relative link leads to it from bin/.
if(EXISTS ${PROJECT_SOURCE_DIR}/run/halocline-plot)
  set(tools ${CMAKE_INSTALL_DATADIR}/halocline/tools)
  install(PROGRAMS run/halocline-plot run/halocline-import DESTINATION ${tools} COMPONENT tools)
  install(FILES run/halocline_libraries.py DESTINATION ${tools} COMPONENT tools)
  install(DIRECTORY run/halocline_plot run/halocline_import DESTINATION ${tools} COMPONENT tools
    PATTERN __pycache__ EXCLUDE)
  # The links are made while installing, because only then is the prefix known.
  install(CODE "set(hc_bin \"${CMAKE_INSTALL_BINDIR}\")" CODE "set(hc_tools \"${tools}\")" CODE [[
    get_filename_component(hc_prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
    cmake_path(ABSOLUTE_PATH hc_bin BASE_DIRECTORY "${hc_prefix}")
    cmake_path(ABSOLUTE_PATH hc_tools BASE_DIRECTORY "${hc_prefix}")
    file(MAKE_DIRECTORY "$ENV{DESTDIR}${hc_bin}")
    foreach(hc_tool halocline-plot halocline-import)
      file(RELATIVE_PATH hc_target "${hc_bin}" "${hc_tools}/${hc_tool}")
      file(CREATE_LINK "${hc_target}" "$ENV{DESTDIR}${hc_bin}/${hc_tool}" SYMBOLIC)
      list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${hc_bin}/${hc_tool}")
    endforeach()
  ]] COMPONENT tools)
endif()

set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_GENERATOR TGZ)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_PACKAGE_NAME halocline)
set(CPACK_SOURCE_PACKAGE_FILE_NAME halocline-${PROJECT_VERSION})

# These are large, so they are never copied. A tree without git has no other filter.
string(REGEX REPLACE "[][.+*?()^$|]" "\\\\\\0" source ${PROJECT_SOURCE_DIR})
string(REGEX REPLACE "[][.+*?()^$|]" "\\\\\\0" binary ${PROJECT_BINARY_DIR})
set(CPACK_SOURCE_IGNORE_FILES "^${binary}/" "^${source}/build[^/]*/" "^${source}/\\.git(/|$)"
  "^${source}/[^/]*\\.(h5|tar\\.gz)$" "^${source}/[^/C][^/]*\\.json$" "^${source}/real-ocean"
  "/__pycache__/" "/\\.[a-z]+_cache/")

# Users run commands in the source folder, so git removes what it does not track from CPack's copy.
# A source package has no history, so it carries its commit in a header.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/package_commit.cmake @ONLY CONTENT [[
if(EXISTS ${CPACK_TEMPORARY_DIRECTORY}/CMakeLists.txt)
  set(SOURCE "@PROJECT_SOURCE_DIR@")
  set(git git --git-dir=${SOURCE}/.git --work-tree=.)
  execute_process(COMMAND ${git} ls-files CMakeLists.txt
    WORKING_DIRECTORY ${CPACK_TEMPORARY_DIRECTORY} OUTPUT_VARIABLE tracked ERROR_QUIET)
  if(tracked)
    execute_process(COMMAND ${git} clean -ffdxq
      WORKING_DIRECTORY ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)
  endif()
  set(OUTPUT ${CPACK_TEMPORARY_DIRECTORY}/run/cmake/commit.h)
  include(${SOURCE}/run/cmake/commit.cmake)
endif()
]])
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_BINARY_DIR}/generated/package_commit.cmake)
include(CPack)
