cmake_minimum_required(VERSION 3.25)

file(STRINGS include/lanewise/version.h version_line REGEX "LANEWISE_VERSION \"")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(lanewise VERSION ${version} LANGUAGES CXX
        DESCRIPTION "SIMD kernels that compare, mask, select, reverse and score arrays")

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests and the examples" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release or RelWithDebInfo" FORCE)
  endif()
endif()
option(LANEWISE_BENCH "Build lanewise-bench" ${PROJECT_IS_TOP_LEVEL})
option(LANEWISE_OPENMP "Run large calls on OpenMP threads" ON)
option(LANEWISE_FETCH "Download the dependencies that are not installed" ON)
include(CMakeDependentOption)
cmake_dependent_option(LANEWISE_INSTALL "Install the library and its headers"
                       ${PROJECT_IS_TOP_LEVEL} "NOT SKBUILD" OFF)

include(cmake/Dependencies.cmake)
include(cmake/CompileOptions.cmake)
include(cmake/Tiers.cmake)

lanewise_require(xsimd)

file(GLOB sources CONFIGURE_DEPENDS src/runtime/*.cpp src/ops/*.cpp src/nn/*.cpp src/c/*.cpp)
add_library(lanewise ${sources})
add_library(lanewise::lanewise ALIAS lanewise)
lanewise_library_options(lanewise)
target_compile_features(lanewise PUBLIC cxx_std_20)
target_include_directories(lanewise PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(lanewise PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
if(BUILD_SHARED_LIBS AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  configure_file(cmake/exports.map.in exports.map @ONLY)
  target_link_options(lanewise PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/exports.map)
  set_target_properties(lanewise PROPERTIES LINK_DEPENDS ${PROJECT_BINARY_DIR}/exports.map)
endif()

if(LANEWISE_OPENMP)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  target_link_libraries(lanewise PRIVATE $<BUILD_INTERFACE:OpenMP::OpenMP_CXX>)
endif()

lanewise_add_tier(scalar)
# At -O3 its emulated lanes take several times as long to compile.
target_compile_options(lanewise_scalar PRIVATE $<$<CONFIG:Release>:-O2>)
if(lanewise_target_is_x86)
  set(avx2_flags -mavx2 -mfma -mf16c -mbmi -mbmi2 -mpopcnt)
  lanewise_add_tier(avx2 ${avx2_flags})
  lanewise_add_tier(avx512 ${avx2_flags} -mavx512f -mavx512cd -mavx512bw -mavx512dq -mavx512vl
                    -mavx512ifma -mavx512vbmi -mavx512vbmi2)
elseif(lanewise_target_is_arm)
  lanewise_add_tier(neon)
endif()

if(LANEWISE_INSTALL)
  include(cmake/Install.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
if(LANEWISE_BENCH)
  add_subdirectory(bench)
endif()
