# Options in the spelling of GCC and Clang. clang-cl takes them behind a prefix, and MSVC gets none.
function(lanewise_gnu_options target scope)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
    if(MSVC)
      list(TRANSFORM ARGN PREPEND /clang:)
    endif()
    target_compile_options(${target} ${scope} ${ARGN})
  endif()
endfunction()

# For every target of ours: the language, and the warnings.
function(lanewise_warnings target)
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 20 CXX_EXTENSIONS OFF C_STANDARD 99 C_EXTENSIONS OFF)
  lanewise_gnu_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow)
  if(MSVC)
    # Those two warnings are about GCC's pragmas and attributes.
    target_compile_options(${target} PRIVATE /bigobj /utf-8 /wd4068 /wd5030)
    target_compile_definitions(${target} PRIVATE _CRT_SECURE_NO_WARNINGS)
  elseif(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # A unit has more sections than the usual format allows.
    target_compile_options(${target} PRIVATE -Wa,-mbig-obj)
  endif()
endfunction()

# For the library's own code.
function(lanewise_library_options target)
  lanewise_warnings(${target})
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_include_directories(${target} PRIVATE
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  # The headers alone: linking xsimd's target would make it a dependency of the installed package.
  target_include_directories(${target} SYSTEM PRIVATE
    $<TARGET_PROPERTY:xsimd,INTERFACE_INCLUDE_DIRECTORIES>)
  # These follow a parent project's flags, so its -ffast-math, -march or LTO changes no result.
  lanewise_gnu_options(${target} PRIVATE -fno-fast-math -ffp-contract=off -fno-lto)
  target_compile_options(${target} PRIVATE "$<$<CXX_COMPILER_ID:MSVC>:/fp:precise;/GL->")
  set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
endfunction()

# Adds the sources that match a pattern, in subfolders too, to a target. With LANEWISE_UNITY they
# compile as one translation unit, because most of a file's compile time goes into its headers.
function(lanewise_add_unit target unit pattern)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${pattern})
  target_sources(${target} PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${unit})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${LANEWISE_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()
