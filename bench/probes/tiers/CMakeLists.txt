# The bare loops and the probes, with the instructions of each tier of the library.
add_library(lanewise-bench-tiers STATIC)
set_target_properties(lanewise-bench-tiers PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(lanewise-bench-tiers INTERFACE ${CMAKE_CURRENT_BINARY_DIR})

foreach(tier IN LISTS lanewise_tiers)
  set(objects lanewise-bench-${tier})
  add_library(${objects} OBJECT bandwidth.cpp ${tier}.cpp)
  lanewise_warnings(${objects})
  target_include_directories(${objects} PRIVATE
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/bench ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_definitions(${objects} PRIVATE LANEWISE_BUILD=${tier})
  # Optimised in every configuration: a probe is about the processor, not about the build.
  list(TRANSFORM lanewise_${tier}_needs PREPEND -m OUTPUT_VARIABLE flags)
  target_compile_options(${objects} PRIVATE -O2 -fno-lto -Wno-init-self ${flags})
  target_sources(lanewise-bench-tiers PRIVATE $<TARGET_OBJECTS:${objects}>)
  string(APPEND tier_list "LANEWISE_BENCH_TIER(${tier})\n")
endforeach()
file(CONFIGURE OUTPUT bench_tiers.inc CONTENT "${tier_list}")
