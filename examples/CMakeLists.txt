function(lanewise_add_example name)
  add_executable(${name} ${name}.cpp)
  lanewise_warnings(${name})
  target_link_libraries(${name} PRIVATE lanewise::lanewise)
endfunction()

set(scripts ${PROJECT_SOURCE_DIR}/tests/scripts)

lanewise_add_example(quickstart)
add_test(NAME example.quickstart COMMAND quickstart)
set_tests_properties(example.quickstart PROPERTIES PASS_REGULAR_EXPRESSION "^4\\.5\n4\n3\n$")

foreach(name strip_spaces char_model)
  lanewise_add_example(${name})
  # The scripts expect the files and the errors of Linux, such as /dev/full.
  if(LINUX)
    add_test(NAME example.${name} COMMAND sh ${scripts}/${name}.sh ${CMAKE_CROSSCOMPILING_EMULATOR}
                                          $<TARGET_FILE:${name}>)
  endif()
endforeach()
