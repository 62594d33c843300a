# The parts of the test support that it shares need no test framework.
add_executable(lanewise-slots)
lanewise_add_unit(lanewise-slots driver *.cpp)
foreach(shared guarded_buffer random settings)
  lanewise_add_unit(lanewise-slots driver ../support/${shared}.cpp)
endforeach()
lanewise_add_unit(lanewise-slots pages ../support/pages.cpp)
# The benchmarks' timer needs nothing else of theirs, so it serves where they are not built.
lanewise_add_unit(lanewise-slots driver ${PROJECT_SOURCE_DIR}/bench/common/timer.cpp)
lanewise_add_unit(lanewise-slots checks checks/*.cpp)
lanewise_warnings(lanewise-slots)
target_include_directories(lanewise-slots PRIVATE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/bench)
target_link_libraries(lanewise-slots PRIVATE lanewise-reference)
target_compile_definitions(lanewise-slots PRIVATE LANEWISE_SKIP_CODE=${skip_code})
lanewise_gnu_options(lanewise-slots PRIVATE -O1)
set_target_properties(lanewise-slots PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_test(NAME slots COMMAND lanewise-slots)
add_test(NAME slots.time COMMAND lanewise-slots --time --elements 100 count wh*e/4)
set_tests_properties(slots slots.time PROPERTIES SKIP_RETURN_CODE ${skip_code})
