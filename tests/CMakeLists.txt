lanewise_require(Catch2)
find_package(Threads REQUIRED)
if(NOT TARGET lanewise-reference)
  add_subdirectory(reference)
endif()

set(skip_code 77)
if(TARGET Catch2::Catch2WithMain AND NOT Catch2_VERSION VERSION_LESS 3)
  set(catch_major 3)
else()
  set(catch_major 2)
endif()

# The loops over elements are here and in the reference, so the tests need no optimisation and
# compile quickly.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(lanewise-test-support STATIC ${support_sources})
lanewise_warnings(lanewise-test-support)
target_include_directories(lanewise-test-support PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(lanewise-test-support PUBLIC
  lanewise-reference Catch2::Catch2 Threads::Threads)
target_compile_definitions(lanewise-test-support PUBLIC
  LANEWISE_CATCH_MAJOR=${catch_major} LANEWISE_SKIP_CODE=${skip_code})
target_compile_options(lanewise-test-support PRIVATE -O1 INTERFACE -O0)
set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0)

file(GLOB test_sources CONFIGURE_DEPENDS *_test.cpp nn/*_test.cpp)
add_executable(lanewise-tests ${test_sources})
lanewise_warnings(lanewise-tests)
target_link_libraries(lanewise-tests PRIVATE lanewise-test-support)

foreach(tier scalar avx2 avx512 neon)
  if(TARGET lanewise_${tier})
    add_test(NAME suite.${tier} COMMAND lanewise-tests)
    set_tests_properties(suite.${tier} PROPERTIES
      ENVIRONMENT "LANEWISE_TEST_ISA=${tier};OMP_WAIT_POLICY=passive"
      SKIP_RETURN_CODE ${skip_code})
  endif()
endforeach()
