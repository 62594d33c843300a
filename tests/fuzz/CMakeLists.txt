# A libFuzzer target over the C interface. The sanitizers are the build's: see docs/embedding.md.
if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "LANEWISE_FUZZ needs Clang, for libFuzzer")
endif()
if(NOT TARGET lanewise-reference)
  add_subdirectory(../reference reference)
endif()

# Only the library's coverage steers the search. Tracing its comparisons would only cost time: they
# never see the fuzzer's bytes.
target_link_options(lanewise INTERFACE $<BUILD_INTERFACE:-fsanitize=fuzzer-no-link>)
list(TRANSFORM lanewise_tiers PREPEND lanewise_ OUTPUT_VARIABLE tier_targets)
foreach(target lanewise ${tier_targets})
  target_compile_options(${target} PRIVATE
    -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp)
endforeach()

add_executable(lanewise-fuzz ../support/random.cpp)
lanewise_add_unit(lanewise-fuzz fuzz *.cpp)
lanewise_warnings(lanewise-fuzz)
target_include_directories(lanewise-fuzz PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(lanewise-fuzz PRIVATE lanewise-reference)
target_link_options(lanewise-fuzz PRIVATE -fsanitize=fuzzer)
# C's structs are meant to be initialised in part.
target_compile_options(lanewise-fuzz PRIVATE -O1 -Wno-missing-field-initializers)
