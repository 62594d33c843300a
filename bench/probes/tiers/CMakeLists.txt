# The bare loops and the probes, with the instructions of each tier of the library.
add_library(lanewise-bench-tiers STATIC)
set_target_properties(lanewise-bench-tiers PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(lanewise-bench-tiers INTERFACE ${CMAKE_CURRENT_BINARY_DIR})

# Fails the build if the linker could give a tier's instructions to code for any processor.
function(lanewise_check_probes tier objects)
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/CheckProbes.cmake)
  add_custom_command(
    OUTPUT ${tier}.checked
    COMMAND ${CMAKE_COMMAND} -DTIER=${tier} -DNM=${CMAKE_NM} "-DOBJECTS=$<TARGET_OBJECTS:${objects}>"
            -P ${script}
    COMMAND ${CMAKE_COMMAND} -E touch ${tier}.checked
    DEPENDS ${objects} $<TARGET_OBJECTS:${objects}> ${script}
    COMMENT "Checking that the ${tier} probes are sealed"
    VERBATIM)
  target_sources(lanewise-bench-tiers PRIVATE ${tier}.checked)
endfunction()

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
    lanewise_check_probes(${tier} ${objects})
  endif()
  target_sources(lanewise-bench-tiers PRIVATE $<TARGET_OBJECTS:${objects}>)
  string(APPEND tier_list "LANEWISE_BENCH_TIER(${tier})\n")
endforeach()
file(CONFIGURE OUTPUT bench_tiers.inc CONTENT "${tier_list}")
