# Compiles and runs the C and C++ snippets of the README and the docs. extract.awk has the rules.
find_program(LANEWISE_AWK awk)
if(NOT LANEWISE_AWK)
  message(STATUS "lanewise: there is no awk, so the code in the docs is not tested")
  return()
endif()
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)

foreach(language c cpp)
  add_custom_command(
    OUTPUT snippets.${language}
    COMMAND ${LANEWISE_AWK} -v language=${language} -v output=snippets.${language}
            -f ${CMAKE_CURRENT_SOURCE_DIR}/extract.awk ${pages}
    DEPENDS extract.awk ${pages}
    COMMENT "Extracting the ${language} snippets"
    VERBATIM)
endforeach()

add_executable(lanewise-snippets main.cpp snippets.c snippets.cpp)
lanewise_warnings(lanewise-snippets)
target_include_directories(lanewise-snippets PRIVATE ..)
target_link_libraries(lanewise-snippets PRIVATE lanewise::lanewise)
# A snippet may stop at a variable that the reader would go on to use.
lanewise_gnu_options(lanewise-snippets PRIVATE -O0 -Wno-unused-variable)
add_test(NAME snippets COMMAND lanewise-snippets WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
