# Programs that use the whole API of release 0.1.0. README.md has the rules for this folder.

# The frozen header shows binary compatibility, and today's shows source compatibility.
# .ci/consumers runs the first program against the shared library too.
set(parts c-source functions modules)
# That header is written for GCC and Clang.
if(NOT MSVC)
  list(APPEND parts c-binary)
  add_executable(compatibility-c-binary api.c)
  target_include_directories(compatibility-c-binary BEFORE PRIVATE 0.1.0/include)
endif()
add_executable(compatibility-c-source api.c)
add_executable(compatibility-functions functions.cpp)
add_executable(compatibility-modules modules.cpp)

foreach(part IN LISTS parts)
  lanewise_warnings(compatibility-${part})
  lanewise_gnu_options(compatibility-${part} PRIVATE -O0)
  target_link_libraries(compatibility-${part} PRIVATE lanewise::lanewise $<$<BOOL:${UNIX}>:m>)
  add_test(NAME compatibility.${part} COMMAND compatibility-${part})
endforeach()
