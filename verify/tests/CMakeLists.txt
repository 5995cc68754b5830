# The tests, found by where they lie:
#   unit/test_X.c    cmocka, one process                              target and test unit_X
#   mpi/test_X.c     cmocka, on each count of its `// ranks:` line    target mpi_X, tests mpi_X_N
#   e2e/test_X.py    pytest, on the binary                            test e2e_X
#   support/*.c      code and kernels that the C tests share
#   preload/X.c      a library for LD_PRELOAD                         tests/libX.so
#   stand_in/        a stand-in for the GPU runtime                   stand-in/
#   fuzz/X.c         an entry for libFuzzer                           see docs/developing.md
#   tools/X.c        a program that tests or people run               tests/X

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

hc_find_library(cmocka)
if(NOT TARGET cmocka)
  message(STATUS "cmocka was not found, so the tests are not built")
  return()
endif()

file(GLOB preloads CONFIGURE_DEPENDS preload/*.c)
foreach(source IN LISTS preloads)
  cmake_path(GET source STEM name)
  add_library(${name} MODULE ${source})
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  target_include_directories(${name} SYSTEM PRIVATE ${MPI_C_INCLUDE_DIRS})
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
endforeach()
target_link_options(mock_nvml PRIVATE LINKER:-soname,libnvidia-ml.so.1) # so that dlopen finds it
set(yield ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libyield.so)

# cmocka 2 deprecates assertions whose replacements cmocka 1 lacks. The spelling is 2.0.1's.
target_compile_definitions(cmocka INTERFACE CMOCKA_DISABLE_DEPRECTATION_WARNINGS)

set(libraries app cmocka)
file(GLOB support CONFIGURE_DEPENDS support/*.c)
if(support)
  hc_add_library(support ${support})
  target_link_libraries(support PUBLIC ${libraries})
  set(libraries support)
endif()

function(hc_add_test_program name source)
  hc_add_program(${name} ${source})
  target_compile_options(${name} PRIVATE -O1 -UNDEBUG)
  target_compile_definitions(${name} PRIVATE HC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE ${libraries})
  add_dependencies(${name} yield)
endfunction()

# Open MPI refuses root, and more ranks than cores, unless told otherwise; on one machine it need not
# look for networks. hwloc's plug-ins stall the leak check at exit. In a virtual machine, reading
# the PCI bus takes a third of each launch.
set(environment
  OMPI_MCA_pml=ob1 OMPI_MCA_btl=^tcp,ofi,openib OMPI_MCA_mpi_yield_when_idle=1
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  HWLOC_PLUGINS_PATH=/nonexistent HWLOC_COMPONENTS=-linux:pci
  # Up to LLVM 16, the leak checker sometimes crashes on the thread-local data of loaded libraries.
  ASAN_OPTIONS=verify_asan_link_order=0:allocator_may_return_null=1:intercept_tls_get_addr=0
  UBSAN_OPTIONS=print_stacktrace=1)

# Each test starts in an empty directory of its own, and has its kind as a label.
function(hc_add_test name kind)
  add_test(NAME ${name} COMMAND sh ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/afresh.sh
    ${CMAKE_CURRENT_BINARY_DIR}/${name} ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${kind} TIMEOUT 600
    ENVIRONMENT "${environment};HALOCLINE_BUILD=${PROJECT_BINARY_DIR}")
endfunction()

function(hc_test_name variable kind source)
  cmake_path(GET source STEM stem)
  string(REGEX REPLACE "^test" ${kind} stem ${stem})
  set(${variable} ${stem} PARENT_SCOPE)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS tools/*.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  hc_add_test_program(${name} ${source})
endforeach()

target_sources(miscompiled PRIVATE ${PROJECT_SOURCE_DIR}/app/main.c)
target_link_options(miscompiled PRIVATE LINKER:--wrap=hc_model_create)

target_sources(record_launches PRIVATE ${PROJECT_SOURCE_DIR}/app/main.c)
target_link_options(record_launches PRIVATE
  LINKER:--wrap=hc_kernel_launch,--wrap=hc_guarded_map,--wrap=hc_guarded_unmap)
set_target_properties(record_launches PROPERTIES ENABLE_EXPORTS ON) # it looks up kernels' names

file(GLOB sources CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS sources)
  hc_test_name(name unit ${source})
  hc_add_test_program(${name} ${source})
  hc_add_test(${name} unit $<TARGET_FILE:${name}>)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS mpi/test_*.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
foreach(source IN LISTS sources)
  hc_test_name(name mpi ${source})
  hc_add_test_program(${name} ${source})
  file(STRINGS ${source} line REGEX "^// ranks:")
  string(REGEX MATCHALL "[0-9]+" counts "${line}")
  if(NOT counts)
    set(counts 2)
  endif()
  foreach(ranks IN LISTS counts)
    hc_add_test(${name}_${ranks} mpi ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
      ${MPIEXEC_PREFLAGS} env LD_PRELOAD=${yield} $<TARGET_FILE:${name}>)
  endforeach()
endforeach()

add_dependencies(mpi_meter mock_nvml)

# What e2e/conftest.py needs to know of this build.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/tests/build.ini CONTENT [[
[build]
precision = ${HALOCLINE_PRECISION}
gpu = ${HALOCLINE_GPU}
sanitize = ${HALOCLINE_SANITIZE}
mpiexec = ${MPIEXEC_EXECUTABLE};${MPIEXEC_PREFLAGS};${MPIEXEC_NUMPROC_FLAG}
environment = ${environment}
]])

# Debian's Python packages belong to /usr/bin/python3, which may not be the first on PATH.
if(NOT HALOCLINE_PYTHON)
  foreach(python python3 /usr/bin/python3)
    foreach(modules "pytest, h5py" pytest)
      execute_process(COMMAND ${python} -c "import ${modules}" RESULT_VARIABLE failed ERROR_QUIET)
      if(NOT failed AND NOT found STREQUAL "pytest, h5py")
        set(found ${modules})
        set(HALOCLINE_PYTHON ${python})
      endif()
    endforeach()
  endforeach()
endif()

function(hc_add_python_test name kind source)
  if(HALOCLINE_PYTHON)
    hc_add_test(${name} ${kind} ${HALOCLINE_PYTHON} -B -m pytest -q -rfEs -p no:cacheprovider
      --basetemp=${CMAKE_CURRENT_BINARY_DIR}/${name}/tmp ${source})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 5) # the whole file was skipped
  else()
    hc_add_test(${name} ${kind} ${CMAKE_COMMAND} -E echo "SKIPPED: needs Python with pytest")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
  endif()
endfunction()

file(GLOB sources CONFIGURE_DEPENDS e2e/test_*.py)
foreach(source IN LISTS sources)
  hc_test_name(name e2e ${source})
  hc_add_python_test(${name} e2e ${source})
endforeach()

# These send thousands of small messages or compare times, and crawl beside another test.
set_tests_properties(mpi_halo_2 mpi_long_run_2 e2e_course e2e_diagnose e2e_monitor PROPERTIES RUN_SERIAL ON)
set_tests_properties(e2e_random_oceans PROPERTIES COST 100) # the longest starts first
set_tests_properties(e2e_gpu_check PROPERTIES LABELS stand-in COST 50)
set_tests_properties(e2e_official PROPERTIES LABELS minute)
set_tests_properties(mpi_long_run_2 e2e_method_hangs PROPERTIES LABELS methods)

if(HALOCLINE_REFERENCE)
  hc_add_python_test(against_reference reference ${CMAKE_CURRENT_SOURCE_DIR}/e2e/against_reference.py)
  set_property(TEST against_reference APPEND PROPERTY
    ENVIRONMENT HALOCLINE_REFERENCE=${HALOCLINE_REFERENCE})
endif()

# It skips unless run/gpu-bundle has run.
hc_add_python_test(in_bundle bundle ${CMAKE_CURRENT_SOURCE_DIR}/e2e/in_bundle.py)

# It skips unless with-slurm.sh has started CTest.
hc_add_python_test(under_slurm slurm ${CMAKE_CURRENT_SOURCE_DIR}/e2e/under_slurm.py)

# They skip unless with-hosts.sh has started CTest.
hc_add_python_test(bring_up hosts ${CMAKE_CURRENT_SOURCE_DIR}/e2e/bring_up_on_hosts.py)
hc_add_python_test(on_hosts hosts ${CMAKE_CURRENT_SOURCE_DIR}/e2e/on_hosts.py)

if(NOT HALOCLINE_GPU STREQUAL "none")
  hc_add_python_test(gpu_runtime gpu ${CMAKE_CURRENT_SOURCE_DIR}/e2e/gpu_runtime.py)
  hc_add_python_test(kernel_limits counts ${CMAKE_CURRENT_SOURCE_DIR}/e2e/kernel_limits.py)
endif()
if(HALOCLINE_GPU STREQUAL "cuda")
  hc_add_python_test(known_counts counts ${CMAKE_CURRENT_SOURCE_DIR}/e2e/known_counts.py)
endif()

# It would clash with a real runtime, and sanitizers lose track of its stacks.
if(HALOCLINE_GPU STREQUAL "none" AND NOT HALOCLINE_SANITIZE AND HALOCLINE_PRECISION STREQUAL "double"
   AND CMAKE_C_COMPILER_ID MATCHES "^(GNU|Clang)$")
  add_subdirectory(stand_in)
endif()
