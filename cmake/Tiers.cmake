include(CheckCXXSymbolExists)

# Compiles src/kernels/ and arch/<tier>/ for one tier, unless the compiler lacks the macro after FOR.
# Adds the result to lanewise and its name to the list lanewise_tiers.
#
# Each object holds weak copies of inline functions (std::min, xsimd's helpers) in the tier's
# instructions, and a linker may hand any such copy to baseline code. So the objects are first
# sealed: merged into one, in which every symbol but its entry point is local.
function(lanewise_add_tier tier)
  cmake_parse_arguments(PARSE_ARGV 1 tier "" FOR NEEDS)
  if(tier_FOR)
    check_cxx_symbol_exists(${tier_FOR} "" lanewise_has${tier_FOR})
    if(NOT lanewise_has${tier_FOR})
      return()
    endif()
  endif()
  set(lanewise_tiers ${lanewise_tiers} ${tier} PARENT_SCOPE)
  set(lanewise_${tier}_needs ${tier_NEEDS} PARENT_SCOPE)
  list(TRANSFORM tier_NEEDS PREPEND -m OUTPUT_VARIABLE flags)

  set(objects lanewise_${tier})
  add_library(${objects} OBJECT)
  lanewise_add_unit(${objects} kernels src/kernels/*.cpp)
  lanewise_add_unit(${objects} tuned arch/${tier}/*.cpp)
  lanewise_library_options(${objects})
  target_include_directories(${objects} PRIVATE
    ${PROJECT_SOURCE_DIR}/arch/${tier} ${PROJECT_SOURCE_DIR}/arch)
  target_compile_definitions(${objects} PRIVATE
    LANEWISE_TIER=${tier} LANEWISE_TIER_ENTRY=lanewise_${tier}_kernels)
  target_compile_options(${objects} PRIVATE -fno-exceptions ${flags})
  # A tier's own options, if it has any, for the target ${objects}.
  include(arch/${tier}/options.cmake OPTIONAL)

  if(NOT CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    if(flags)
      message(FATAL_ERROR "lanewise: the ${tier} tier needs an ELF toolchain to seal its objects")
    endif()
    target_sources(lanewise PRIVATE $<TARGET_OBJECTS:${objects}>)
    return()
  endif()

  set(sealed ${PROJECT_BINARY_DIR}/tiers/${tier}.o)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/tiers)
  add_custom_command(
    OUTPUT ${sealed}
    COMMAND ${CMAKE_LINKER} -r -o ${sealed} $<TARGET_OBJECTS:${objects}>
    COMMAND ${CMAKE_OBJCOPY} --remove-section=.group
            --keep-global-symbol=lanewise_${tier}_kernels ${sealed}
    DEPENDS ${objects} $<TARGET_OBJECTS:${objects}>
    COMMENT "Sealing the ${tier} tier"
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(lanewise PRIVATE ${sealed})
  # Kernels throw nothing and call nothing that does, and their unwind tables would take 100 kB.
  target_compile_options(${objects} PRIVATE $<$<CONFIG:Release>:-fno-asynchronous-unwind-tables>)
  # objcopy cannot make GCC's "unique" symbols local.
  target_compile_options(${objects} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
endfunction()

# Tells src/runtime/dispatch.cpp which tiers were built, and what each needs of the processor.
function(lanewise_list_tiers)
  set(lines "")
  foreach(tier IN LISTS lanewise_tiers)
    list(TRANSFORM lanewise_${tier}_needs PREPEND " && cpu." OUTPUT_VARIABLE checks)
    string(APPEND lines "LANEWISE_BUILT_TIER(${tier}, true" ${checks} ")\n")
  endforeach()
  list(LENGTH lanewise_tiers count)
  file(CONFIGURE OUTPUT tiers/tiers.inc CONTENT "#define LANEWISE_TIER_COUNT ${count}\n${lines}")
  target_include_directories(lanewise PRIVATE ${PROJECT_BINARY_DIR}/tiers)
endfunction()
