# A tier's objects may hold weak copies of inline functions (std::min, xsimd's helpers) in the tier's
# instructions, and a linker may hand any such copy to baseline code. Each way of sealing rules that
# out, and adds the objects to lanewise.

if(CMAKE_CONFIGURATION_TYPES)
  set(lanewise_per_config -$<CONFIG>)
endif()

# Merges the objects into one, in which every symbol but the entry point is local. That needs ELF,
# and holds under any flags: the tier may be unoptimised or instrumented.
function(lanewise_seal_by_hiding tier objects)
  set(sealed ${PROJECT_BINARY_DIR}/tiers/${tier}${lanewise_per_config}.o)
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

if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  set(lanewise_list_symbols ${CMAKE_LINKER} /dump /symbols)
else()
  set(lanewise_list_symbols ${CMAKE_NM} -g -C)
endif()

# Fails the build of a target if the objects share a function that is not in scope::tier.
function(lanewise_check_seal target objects scope tier)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CheckSeal.cmake)
  set(stamp ${CMAKE_CURRENT_BINARY_DIR}/${objects}.checked)
  add_custom_command(
    OUTPUT ${stamp}
    COMMAND ${CMAKE_COMMAND} -DSCOPE=${scope} -DTIER=${tier}
            "-DLIST_SYMBOLS=${lanewise_list_symbols};$<TARGET_OBJECTS:${objects}>" -P ${script}
    COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
    DEPENDS ${objects} $<TARGET_OBJECTS:${objects}> ${script}
    COMMENT "Checking that ${objects} is sealed"
    VERBATIM)
  target_sources(${target} PRIVATE ${stamp})
endfunction()

# Optimises the objects in every configuration, which leaves no such copy, and fails the build if
# one is left after all. That works with any format of objects.
function(lanewise_seal_by_inlining tier objects)
  # Instrumented functions would be too large to inline.
  lanewise_gnu_options(${objects} PRIVATE -O3 -finline -finline-functions -fno-sanitize=all)
  # Without /Zc:inline, MSVC keeps a copy even of a function that it has inlined everywhere.
  target_compile_options(${objects} PRIVATE "$<$<CXX_COMPILER_ID:MSVC>:/O2;/Ob3;/Zc:inline>")
  # MSVC refuses to optimise under the run-time checks of a debug build.
  set_target_properties(${objects} PROPERTIES MSVC_RUNTIME_CHECKS "")
  target_sources(lanewise PRIVATE $<TARGET_OBJECTS:${objects}>)
  lanewise_check_seal(lanewise ${objects} lanewise ${tier})
endfunction()

# Before CMake 4, the run-time checks are among these flags.
string(REPLACE /RTC1 "" CMAKE_CXX_FLAGS_DEBUG "${CMAKE_CXX_FLAGS_DEBUG}")
