# Programs that use the whole API of release 0.1.0. README.md has the rules for this folder.

# The frozen header shows binary compatibility, and today's shows source compatibility.
# .ci/consumers runs the first program against the shared library too.
add_executable(compatibility-c-binary api.c)
target_include_directories(compatibility-c-binary BEFORE PRIVATE 0.1.0/include)
add_executable(compatibility-c-source api.c)
add_executable(compatibility-functions functions.cpp)
add_executable(compatibility-modules modules.cpp)

foreach(part c-binary c-source functions modules)
  lanewise_warnings(compatibility-${part})
  target_compile_options(compatibility-${part} PRIVATE -O0)
  target_link_libraries(compatibility-${part} PRIVATE lanewise::lanewise m)
  add_test(NAME compatibility.${part} COMMAND compatibility-${part})
endforeach()
