# Programs that use the whole API of release 0.1.0. README.md has the rules for this folder.

# The frozen header comes first in the search path. .ci/consumers runs this program against the
# shared library too.
add_executable(compatibility-c api.c)
target_include_directories(compatibility-c BEFORE PRIVATE 0.1.0/include)
target_link_libraries(compatibility-c PRIVATE m)

add_executable(compatibility-functions functions.cpp)
add_executable(compatibility-modules modules.cpp)

foreach(part c functions modules)
  lanewise_warnings(compatibility-${part})
  target_compile_options(compatibility-${part} PRIVATE -O0)
  target_link_libraries(compatibility-${part} PRIVATE lanewise::lanewise)
  add_test(NAME compatibility.${part} COMMAND compatibility-${part})
endforeach()
