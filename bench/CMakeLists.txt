lanewise_require(benchmark)

# What both programs share: the list of cases, the timer and the command line.
add_library(lanewise-bench-core STATIC)
lanewise_add_unit(lanewise-bench-core cases cases/*.cpp)
lanewise_add_unit(lanewise-bench-core common common/*.cpp)
lanewise_warnings(lanewise-bench-core)
target_include_directories(lanewise-bench-core PUBLIC .)
target_link_libraries(lanewise-bench-core PUBLIC lanewise::lanewise PRIVATE benchmark::benchmark)
if(LANEWISE_OPENMP)
  target_link_libraries(lanewise-bench-core PRIVATE OpenMP::OpenMP_CXX)
endif()

# The flags that the kernels were built with go into each result file.
string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
string(STRIP "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${config}}" build_flags)
foreach(tier IN LISTS lanewise_tiers)
  get_target_property(tier_flags lanewise_${tier} COMPILE_OPTIONS)
  list(FILTER tier_flags INCLUDE REGEX "^-[fmO]")
  list(JOIN tier_flags " " tier_flags)
  string(APPEND build_flags "; ${tier}: ${tier_flags}")
endforeach()
configure_file(sweep/build_info.hpp.in build_info.hpp @ONLY)

add_library(lanewise-sweep STATIC)
foreach(part json measure plan tables)
  lanewise_add_unit(lanewise-sweep sweep sweep/${part}.cpp)
endforeach()
lanewise_warnings(lanewise-sweep)
target_include_directories(lanewise-sweep PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(lanewise-sweep PUBLIC lanewise-bench-core PRIVATE benchmark::benchmark)

add_executable(lanewise-bench sweep/main.cpp)
lanewise_warnings(lanewise-bench)
target_link_libraries(lanewise-bench PRIVATE lanewise-sweep)

if(LANEWISE_INSTALL)
  file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(lanewise-bench PROPERTIES INSTALL_RPATH $ORIGIN/${libraries})
  install(TARGETS lanewise-bench)
  install(PROGRAMS report.py TYPE BIN RENAME lanewise-report)
endif()

if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(demo COMMAND lanewise-bench --out ${PROJECT_BINARY_DIR}/demo.json
                    USES_TERMINAL VERBATIM)
endif()

if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(targets EXCLUDE_FROM_ALL)
endif()

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  set(release ${PROJECT_SOURCE_DIR}/tests/compatibility/0.1.0)
  add_executable(lanewise-bench-tests bench_test.cpp)
  target_compile_definitions(lanewise-bench-tests PRIVATE LANEWISE_RELEASE="${release}")
  lanewise_warnings(lanewise-bench-tests)
  target_link_libraries(lanewise-bench-tests PRIVATE lanewise-sweep lanewise-test-support)
  add_test(NAME bench.parts COMMAND lanewise-bench-tests)

  add_test(NAME bench.program
           COMMAND ${CMAKE_COMMAND} -DBENCH=$<TARGET_FILE:lanewise-bench> -DRELEASE=${release}
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/program_test.cmake)
  set_tests_properties(bench.parts bench.program PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)

  if(TARGET lanewise-peers)
    add_test(NAME bench.peers.build
             COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target lanewise-peers)
    add_test(NAME bench.peers
             COMMAND lanewise-peers --check --filter
                     "^(tuned|density|bare|l2|scalar|small)/|^memory/(masked_copy|count/u8)")
    set_tests_properties(bench.peers.build PROPERTIES FIXTURES_SETUP peers RUN_SERIAL ON LABELS slow)
    set_tests_properties(bench.peers PROPERTIES FIXTURES_REQUIRED peers LABELS slow)
  endif()
endif()
