include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" lanewise_target_is_x86)
check_cxx_symbol_exists(__aarch64__ "" lanewise_target_is_arm)

# Compiles src/kernels/ against arch/<tier>/ under the given flags, and adds the result to lanewise
# and its name to the list lanewise_tiers.
#
# Each object holds weak copies of inline functions (std::min, xsimd's helpers) in the tier's
# instructions, and a linker may hand any such copy to baseline code. So the objects are first
# sealed: merged into one, in which every symbol but the kernel table is local.
function(lanewise_add_tier tier)
  set(lanewise_tiers ${lanewise_tiers} ${tier} PARENT_SCOPE)
  set(objects lanewise_${tier})
  add_library(${objects} OBJECT)
  lanewise_add_unit(${objects} kernels src/kernels/*.cpp)
  lanewise_library_options(${objects})
  target_include_directories(${objects} PRIVATE
    ${PROJECT_SOURCE_DIR}/arch/${tier} ${PROJECT_SOURCE_DIR}/arch)
  target_compile_definitions(${objects} PRIVATE
    LANEWISE_TIER=${tier} LANEWISE_TIER_TABLE=lanewise_${tier}_kernels)
  target_compile_options(${objects} PRIVATE -fno-exceptions ${ARGN})

  if(NOT CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    if(ARGN)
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
  # objcopy cannot make GCC's "unique" symbols local.
  target_compile_options(${objects} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
endfunction()
