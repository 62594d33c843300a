# Every dependency is resolved here, in this order: an installed package; conda-forge, for a
# header-only one when lanewise is the top-level project; the sources at a pinned tag.
include(FetchContent)

set(lanewise_xsimd_version 14.2)
set(lanewise_xsimd_target xsimd)
set(lanewise_xsimd_conda "xsimd>=14.2,<15")
set(lanewise_xsimd_git https://github.com/xtensor-stack/xsimd.git 14.2.0)

# Catch2 2.13 is one header, so it cross-compiles. An installed Catch2 3 serves too.
set(lanewise_Catch2_target Catch2::Catch2)
set(lanewise_Catch2_conda "catch2=2.13")
set(lanewise_Catch2_git https://github.com/catchorg/Catch2.git v2.13.10)

set(lanewise_benchmark_version 1.7)
set(lanewise_benchmark_target benchmark::benchmark)
set(lanewise_benchmark_git https://github.com/google/benchmark.git v1.7.1)

set(lanewise_nlohmann_json_version 3.11)
set(lanewise_nlohmann_json_target nlohmann_json::nlohmann_json)
set(lanewise_nlohmann_json_conda "nlohmann_json>=3.11,<4")
set(lanewise_nlohmann_json_git https://github.com/nlohmann/json.git v3.11.3)

function(lanewise_require name)
  set(target ${lanewise_${name}_target})
  set(version ${lanewise_${name}_version})
  set(prefix ${PROJECT_BINARY_DIR}/_deps/${name}-conda)
  if(TARGET ${target})
    return()
  endif()
  find_package(${name} ${version} CONFIG QUIET GLOBAL)
  if(TARGET ${target})
    return()
  endif()
  if(NOT LANEWISE_FETCH)
    message(FATAL_ERROR "lanewise needs ${name} ${version}, which is not installed. Add it to "
                        "CMAKE_PREFIX_PATH, or let lanewise download it with -DLANEWISE_FETCH=ON.")
  endif()

  if(PROJECT_IS_TOP_LEVEL AND lanewise_${name}_conda)
    find_program(LANEWISE_CONDA NAMES micromamba mamba conda)
    if(LANEWISE_CONDA)
      message(STATUS "Installing ${name} from conda-forge")
      execute_process(COMMAND ${LANEWISE_CONDA} create --yes --quiet --no-deps --prefix ${prefix}
                              --override-channels --channel conda-forge ${lanewise_${name}_conda})
      find_package(${name} ${version} CONFIG QUIET GLOBAL
                   PATHS ${prefix} NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
      if(TARGET ${target})
        return()
      endif()
    endif()
  endif()

  list(GET lanewise_${name}_git 0 repository)
  list(GET lanewise_${name}_git 1 tag)
  message(STATUS "Fetching ${name} ${tag}")
  # The source directory is added by hand, to keep its targets out of our build and our install.
  FetchContent_Declare(${name} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON
                       SOURCE_SUBDIR added-below)
  FetchContent_MakeAvailable(${name})
  FetchContent_GetProperties(${name} SOURCE_DIR source_dir BINARY_DIR binary_dir)
  set(BUILD_SHARED_LIBS OFF)
  set(BUILD_TESTS OFF)
  set(BENCHMARK_ENABLE_TESTING OFF)
  set(BENCHMARK_ENABLE_WERROR OFF)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  add_subdirectory(${source_dir} ${binary_dir} EXCLUDE_FROM_ALL SYSTEM)
endfunction()
