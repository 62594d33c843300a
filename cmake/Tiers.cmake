include(CheckCXXSourceCompiles)
include(${CMAKE_CURRENT_LIST_DIR}/Seal.cmake)

# The compiler knows its target better than CMAKE_SYSTEM_PROCESSOR does.
set(lanewise_x86_64_test "defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))")
set(lanewise_aarch64_test "defined(__aarch64__) || defined(_M_ARM64)")

if(APPLE AND CMAKE_OSX_ARCHITECTURES MATCHES ";")
  message(FATAL_ERROR "lanewise has different tiers for each of ${CMAKE_OSX_ARCHITECTURES}. "
                      "Build for one architecture at a time, and join the results with lipo.")
endif()

# Lets a target use the instruction sets that follow.
function(lanewise_allow_instructions target)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
    # MSVC allows every intrinsic, but defines few of the macros by which xsimd knows that.
    if(avx512f IN_LIST ARGN)
      target_compile_options(${target} PRIVATE /arch:AVX512)
    else()
      target_compile_options(${target} PRIVATE /arch:AVX2)
    endif()
    list(TRANSFORM ARGN TOUPPER)
    list(TRANSFORM ARGN REPLACE ".+" "__\\0__")
    target_compile_definitions(${target} PRIVATE ${ARGN})
    return()
  endif()
  list(TRANSFORM ARGN PREPEND -m)
  lanewise_gnu_options(${target} PRIVATE ${ARGN})
  if(WIN32 AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC aligns the stack to only 16 bytes there, and yet spills with aligned moves.
    target_compile_options(${target} PRIVATE -Wa,-muse-unaligned-vector-move)
  endif()
endfunction()

# Compiles src/kernels/ and arch/<tier>/ for one tier, if the target is the processor after FOR.
# Adds the result to lanewise and its name to the list lanewise_tiers.
function(lanewise_add_tier tier)
  cmake_parse_arguments(PARSE_ARGV 1 tier "" FOR NEEDS)
  if(tier_FOR)
    check_cxx_source_compiles("#if !(${lanewise_${tier_FOR}_test})\n#error\n#endif\nint main() {}"
                              lanewise_targets_${tier_FOR})
    if(NOT lanewise_targets_${tier_FOR})
      return()
    endif()
  endif()
  set(lanewise_tiers ${lanewise_tiers} ${tier} PARENT_SCOPE)
  set(lanewise_${tier}_needs ${tier_NEEDS} PARENT_SCOPE)

  set(objects lanewise_${tier})
  add_library(${objects} OBJECT)
  lanewise_add_unit(${objects} kernels src/kernels/*.cpp)
  lanewise_add_unit(${objects} tuned arch/${tier}/*.cpp)
  lanewise_library_options(${objects})
  target_include_directories(${objects} PRIVATE
    ${PROJECT_SOURCE_DIR}/arch/${tier} ${PROJECT_SOURCE_DIR}/arch)
  target_compile_definitions(${objects} PRIVATE
    LANEWISE_TIER=${tier} LANEWISE_TIER_ENTRY=lanewise_${tier}_kernels)
  target_compile_options(${objects} PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-fno-exceptions>)
  if(tier_NEEDS)
    lanewise_allow_instructions(${objects} ${tier_NEEDS})
  endif()
  # A tier's own options, if it has any, for the target ${objects}.
  include(arch/${tier}/options.cmake OPTIONAL)

  if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" AND CMAKE_LINKER AND CMAKE_OBJCOPY)
    lanewise_seal_by_hiding(${tier} ${objects})
  elseif(tier_NEEDS)
    lanewise_seal_by_inlining(${tier} ${objects})
  else()
    target_sources(lanewise PRIVATE $<TARGET_OBJECTS:${objects}>)
  endif()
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
