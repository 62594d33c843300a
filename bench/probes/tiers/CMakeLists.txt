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
  lanewise_gnu_options(${objects} PRIVATE
    -O2 -finline -finline-functions -fno-sanitize=all -fno-lto -Wno-init-self)
  set_target_properties(${objects} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  if(lanewise_${tier}_needs)
    lanewise_allow_instructions(${objects} ${lanewise_${tier}_needs})
    lanewise_check_seal(lanewise-bench-tiers ${objects} bench ${tier})
  endif()
  target_sources(lanewise-bench-tiers PRIVATE $<TARGET_OBJECTS:${objects}>)
  string(APPEND tier_list "LANEWISE_BENCH_TIER(${tier})\n")
endforeach()
file(CONFIGURE OUTPUT bench_tiers.inc CONTENT "${tier_list}")
