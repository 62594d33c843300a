# A user's project. .ci/consumers copies it out of the checkout and builds it by each route.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C)

option(WITH_CXX "Also build the C++ programs" ON)
if(WITH_CXX)
  enable_language(CXX)
endif()

if(ROUTE STREQUAL "package")
  find_package(lanewise 0.1 REQUIRED)
elseif(ROUTE STREQUAL "fetch")
  include(FetchContent)
  FetchContent_Declare(lanewise GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${REVISION})
  FetchContent_MakeAvailable(lanewise)
elseif(ROUTE STREQUAL "subdirectory")
  # Where the fetch route left the sources and the objects, which saves building them again.
  add_subdirectory(${CMAKE_BINARY_DIR}/_deps/lanewise-src _deps/lanewise-build)
endif()

enable_testing()
function(add_consumer name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE lanewise::lanewise)
  target_compile_options(${name} PRIVATE -Wall -Wextra -Wpedantic -Werror ${ARGN})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

add_consumer(from_c from_c.c -std=c99 -Wstrict-prototypes -Wconversion)
if(WITH_CXX)
  add_consumer(from_cpp from_cpp.cpp)
  add_consumer(no_exceptions no_exceptions.cpp -fno-exceptions -fno-rtti -Wold-style-cast)
endif()
