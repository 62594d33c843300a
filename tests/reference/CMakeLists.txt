# The plain implementation that results are checked against. It needs no test framework.
add_library(lanewise-reference STATIC)
lanewise_add_unit(lanewise-reference reference *.cpp)
lanewise_warnings(lanewise-reference)
target_include_directories(lanewise-reference PUBLIC .. PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(lanewise-reference PUBLIC lanewise::lanewise)
# Optimised in a debug build too, which emulators run.
lanewise_gnu_options(lanewise-reference PRIVATE -O1)
