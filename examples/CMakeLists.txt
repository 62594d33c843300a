function(lanewise_add_example name)
  add_executable(${name} ${name}.cpp)
  lanewise_warnings(${name})
  target_link_libraries(${name} PRIVATE lanewise::lanewise)
endfunction()

set(scripts ${PROJECT_SOURCE_DIR}/tests/scripts)

lanewise_add_example(quickstart)
add_test(NAME example.quickstart COMMAND quickstart)
set_tests_properties(example.quickstart PROPERTIES PASS_REGULAR_EXPRESSION "^4\\.5\n4\n3\n$")

lanewise_add_example(strip_spaces)
add_test(NAME example.strip_spaces
         COMMAND sh ${scripts}/strip_spaces.sh ${CMAKE_CROSSCOMPILING_EMULATOR}
                 $<TARGET_FILE:strip_spaces>)

lanewise_add_example(char_model)
add_test(NAME example.char_model
         COMMAND sh ${scripts}/char_model.sh ${CMAKE_CROSSCOMPILING_EMULATOR}
                 $<TARGET_FILE:char_model>)
