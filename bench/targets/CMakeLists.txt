# lanewise-peers holds code for this very CPU, so it is built only on request and never installed.
add_executable(lanewise-peers contest.cpp loops.cpp main.cpp modules.cpp targets.cpp)
lanewise_warnings(lanewise-peers)
target_link_libraries(lanewise-peers PRIVATE lanewise-cases)
set_source_files_properties(loops.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native")
# This file only forwards calls, and would take longer to optimise than all the rest.
set_source_files_properties(modules.cpp PROPERTIES COMPILE_OPTIONS -O1)

# Highway's static dispatch needs only its headers. Linking it could bring in another C++ or OpenMP
# runtime from its prefix, and lanewise would then be timed on those.
function(lanewise_add_highway variant)
  set(objects lanewise-highway-${variant})
  add_library(${objects} OBJECT highway.cpp)
  lanewise_warnings(${objects})
  target_link_libraries(${objects} PRIVATE lanewise-cases)
  target_include_directories(${objects} SYSTEM PRIVATE
    $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(${objects} PRIVATE NDEBUG LANEWISE_SPELLINGS=highway_${variant})
  target_compile_options(${objects} PRIVATE -O3 ${ARGN})
  target_link_libraries(lanewise-peers PRIVATE ${objects})
  string(TOUPPER ${variant} upper)
  target_compile_definitions(lanewise-peers PRIVATE LANEWISE_HIGHWAY_${upper})
endfunction()

find_package(hwy 1.1 CONFIG QUIET)
if(hwy_FOUND)
  lanewise_add_highway(native -march=native)
  if(TARGET lanewise_avx2)
    lanewise_add_highway(avx2 -march=haswell -maes -mtune=native)
  endif()
endif()
