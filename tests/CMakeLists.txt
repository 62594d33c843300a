enable_language(C)
include(CheckCXXCompilerFlag)
lanewise_require(Catch2)
if(NOT TARGET lanewise-reference)
  add_subdirectory(reference)
endif()

set(skip_code 77)
# A parent's target or a fetched one has no version, but only Catch2 2 is all header.
get_target_property(catch_type Catch2::Catch2 TYPE)
set(catch_major $<IF:$<STREQUAL:${catch_type},INTERFACE_LIBRARY>,2,3>)

# The loops over elements are here and in the reference, so the tests need no optimisation and
# compile quickly.
add_library(lanewise-test-support STATIC)
lanewise_add_unit(lanewise-test-support support support/*.cpp)
lanewise_warnings(lanewise-test-support)
target_include_directories(lanewise-test-support PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(lanewise-test-support PUBLIC
  lanewise-reference Catch2::Catch2 Threads::Threads)
target_compile_definitions(lanewise-test-support PUBLIC
  LANEWISE_CATCH_MAJOR=${catch_major} LANEWISE_SKIP_CODE=${skip_code}
  LANEWISE_STARTS_THREADS=${lanewise_starts_threads})
lanewise_gnu_options(lanewise-test-support PRIVATE -O1)
lanewise_gnu_options(lanewise-test-support INTERFACE -O0)
set_source_files_properties(support/main.cpp PROPERTIES
  COMPILE_OPTIONS $<$<NOT:$<BOOL:${MSVC}>>:-O0> SKIP_UNITY_BUILD_INCLUSION ON)
# Catch2's macros use __COUNTER__, of which Clang 22 warns.
check_cxx_compiler_flag(-Wc2y-extensions lanewise_warns_of_c2y)
if(lanewise_warns_of_c2y)
  lanewise_gnu_options(lanewise-test-support PUBLIC -Wno-c2y-extensions)
endif()
# The macros of windows.h must reach no other file.
set_source_files_properties(support/pages.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(lanewise-tests)
foreach(layer platform base runtime walk ops c)
  lanewise_add_unit(lanewise-tests functions ${layer}/*_test.cpp)
endforeach()
lanewise_add_unit(lanewise-tests nn nn/*_test.cpp)
lanewise_add_unit(lanewise-tests arrow arrow/*_test.cpp)
lanewise_warnings(lanewise-tests)
# In one unit, a test's local names hide the constants of other files.
lanewise_gnu_options(lanewise-tests PRIVATE -Wno-shadow)
target_link_libraries(lanewise-tests PRIVATE lanewise-test-support)
if(LANEWISE_OPENMP)
  # Some tests play a host that uses OpenMP itself.
  target_link_libraries(lanewise-tests PRIVATE OpenMP::OpenMP_CXX)
endif()

add_test(NAME default-threads COMMAND lanewise-tests [three-threads])
set_tests_properties(default-threads PROPERTIES ENVIRONMENT OMP_NUM_THREADS=3)
add_test(NAME thread-limit COMMAND lanewise-tests [at-most-two])
set_tests_properties(thread-limit PROPERTIES ENVIRONMENT OMP_THREAD_LIMIT=2)
if(LINUX)
  if(LANEWISE_OPENMP)
    add_test(NAME fork-after-host-openmp COMMAND lanewise-tests [host-first])
  endif()
  foreach(case pinned-caller pinned-process)
    add_test(NAME default-threads.${case} COMMAND lanewise-tests [${case}])
    set_tests_properties(default-threads.${case} PROPERTIES ENVIRONMENT OMP_NUM_THREADS=)
  endforeach()
  if(LANEWISE_OPENMP OR LANEWISE_POOL)
    add_test(NAME criteria-on-one-thread COMMAND lanewise-tests [one-thread])
  endif()
endif()

# Runs the tests that the remaining arguments select, on one tier. A tier that the CPU lacks is
# reported as skipped. The tests start more threads than there are cores, so none may spin.
function(lanewise_add_tier_test name tier)
  add_test(NAME ${name} COMMAND lanewise-tests ${ARGN})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "LANEWISE_TEST_ISA=${tier};OMP_WAIT_POLICY=passive" SKIP_RETURN_CODE ${skip_code})
endfunction()

foreach(tier IN LISTS lanewise_tiers)
  lanewise_add_tier_test(suite.${tier} ${tier})
  # Each of these writes 4 GB.
  lanewise_add_tier_test(past-32-bits.${tier} ${tier} [slow])
  set_tests_properties(past-32-bits.${tier} PROPERTIES LABELS slow RUN_SERIAL ON)
endforeach()

# Beside the tiers of this build, an unknown name and that of another architecture.
set(names sse9 avx2 neon ${lanewise_tiers})
list(REMOVE_DUPLICATES names)
foreach(name IN LISTS names)
  add_test(NAME environment.${name} COMMAND lanewise-tests [environment])
  set_tests_properties(environment.${name} PROPERTIES
    ENVIRONMENT "LANEWISE_ISA=${name};LANEWISE_TEST_ISA=")
endforeach()

add_subdirectory(compatibility)
add_subdirectory(slots)
add_subdirectory(snippets)

# A sanitizer brings its own allocator, and only on Linux can a program simply replace it.
if(LINUX AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_executable(lanewise-allocations allocations.cpp)
  lanewise_warnings(lanewise-allocations)
  target_link_libraries(lanewise-allocations PRIVATE lanewise-test-support)
  add_test(NAME allocations COMMAND lanewise-allocations)
endif()

add_test(NAME public-headers
         COMMAND ${CMAKE_COMMAND} -DDIRECTORY=${PROJECT_SOURCE_DIR}/include
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/scripts/public_headers.cmake)

add_library(lanewise-unsealed STATIC platform/unsealed.cpp)
lanewise_warnings(lanewise-unsealed)
lanewise_gnu_options(lanewise-unsealed PRIVATE -O0 -fno-lto)
add_test(NAME seal-check
         COMMAND ${CMAKE_COMMAND} -DSCOPE=lanewise -DTIER=unsealed
                 "-DLIST_SYMBOLS=${lanewise_list_symbols};$<TARGET_OBJECTS:lanewise-unsealed>"
                 -P ${PROJECT_SOURCE_DIR}/cmake/CheckSeal.cmake)
set_tests_properties(seal-check PROPERTIES
  PASS_REGULAR_EXPRESSION shared_helper FAIL_REGULAR_EXPRESSION own_helper)
