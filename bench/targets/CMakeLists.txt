# lanewise-peers holds code for this very CPU, so it is built only on request and never installed.
add_executable(lanewise-peers
  contest.cpp main.cpp scoreboard.cpp targets.cpp rivals/intrinsics.cpp)
lanewise_warnings(lanewise-peers)
target_link_libraries(lanewise-peers PRIVATE lanewise-bench-core)

# lanewise_add_rivals(BUILD SOURCES ... FLAGS ...) compiles the sources into the namespace BUILD.
function(lanewise_add_rivals build)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;FLAGS")
  set(objects lanewise-rivals-${build})
  add_library(${objects} OBJECT ${arg_SOURCES})
  lanewise_warnings(${objects})
  target_link_libraries(${objects} PRIVATE lanewise-bench-core)
  target_compile_definitions(${objects} PRIVATE NDEBUG LANEWISE_BUILD=${build})
  target_compile_options(${objects} PRIVATE ${arg_FLAGS})
  target_link_libraries(lanewise-peers PRIVATE ${objects})
  # Highway's static dispatch needs only its headers. Linking it could bring in another C++ or
  # OpenMP runtime from its prefix, and lanewise would then be timed on those.
  if(hwy_FOUND)
    target_include_directories(${objects} SYSTEM PRIVATE
      $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
  endif()
endfunction()

set(tuned rivals/ceiling.cpp rivals/loops.cpp rivals/stream_copies.cpp)
find_package(hwy 1.1 CONFIG QUIET)
if(hwy_FOUND)
  list(APPEND tuned rivals/highway.cpp)
  target_compile_definitions(lanewise-peers PRIVATE LANEWISE_HIGHWAY)
endif()

lanewise_add_rivals(plain SOURCES rivals/loops.cpp FLAGS -O2)
lanewise_add_rivals(native SOURCES ${tuned} FLAGS -O3 -march=native)

# Only on a CPU that has a wider tier does the avx2 tier need rivals of its own.
include(CheckCXXSourceCompiles)
set(CMAKE_REQUIRED_FLAGS -march=native)
unset(lanewise_host_has_avx512 CACHE)
check_cxx_source_compiles("int main() { return __AVX512VBMI2__; }" lanewise_host_has_avx512)
if(lanewise_host_has_avx512)
  lanewise_add_rivals(held_to_avx2 SOURCES ${tuned} FLAGS -O3 -march=haswell -maes -mtune=native)
  target_compile_definitions(lanewise-peers PRIVATE LANEWISE_HELD_TO_AVX2)
endif()
