# Every dependency is resolved here, in this order: a parent's target; sources that the user names;
# an installed package; conda-forge, for a header-only one when lanewise is the top-level project;
# the sources at a pinned tag.
include(FetchContent)

set(lanewise_xsimd_version 14.2)
set(lanewise_xsimd_target xsimd)
set(lanewise_xsimd_conda "xsimd>=14.2,<15")
set(lanewise_xsimd_git https://github.com/xtensor-stack/xsimd.git 14.2.0)
# Its CMake project is not run, because that obeys a parent's BUILD_TESTS and BUILD_EXAMPLES.
set(lanewise_xsimd_headers include)

# Catch2 2.13 is one header, so it cross-compiles. An installed Catch2 3 serves too.
set(lanewise_Catch2_target Catch2::Catch2)
set(lanewise_Catch2_conda "catch2=2.13")
set(lanewise_Catch2_git https://github.com/catchorg/Catch2.git v2.13.10)
set(lanewise_Catch2_switch BUILD_TESTING)

set(lanewise_benchmark_version 1.7)
set(lanewise_benchmark_target benchmark::benchmark)
set(lanewise_benchmark_git https://github.com/google/benchmark.git v1.7.1)
set(lanewise_benchmark_switch LANEWISE_BENCH)

set(lanewise_nlohmann_json_version 3.11)
set(lanewise_nlohmann_json_target nlohmann_json::nlohmann_json)
set(lanewise_nlohmann_json_conda "nlohmann_json>=3.11,<4")
set(lanewise_nlohmann_json_git https://github.com/nlohmann/json.git v3.11.3)
set(lanewise_nlohmann_json_switch LANEWISE_BENCH)

# Stops, and lists every way to provide the dependency. Indented lines are printed unwrapped.
function(lanewise_report_missing name reason)
  list(GET lanewise_${name}_git 0 repository)
  list(GET lanewise_${name}_git 1 tag)
  string(TOUPPER ${name} upper)
  string(JOIN " " needed ${name} ${lanewise_${name}_version})
  set(installed "none is installed")
  if(${name}_CONSIDERED_VERSIONS)
    list(REMOVE_DUPLICATES ${name}_CONSIDERED_VERSIONS)
    string(JOIN " and " installed ${${name}_CONSIDERED_VERSIONS})
    set(installed "found only ${installed}")
  endif()
  if(lanewise_${name}_switch)
    set(without "\n  - Do without it: -D${lanewise_${name}_switch}=OFF")
  endif()
  message(FATAL_ERROR
    "lanewise needs ${needed}, but ${installed}, and ${reason}. Do one of these:\n"
    "  - Install ${name} ${tag}, and pass -DCMAKE_PREFIX_PATH=<its prefix>\n"
    "  - Copy tag ${tag} of ${repository} to this machine,\n"
    "    and pass -DFETCHCONTENT_SOURCE_DIR_${upper}=<that folder>\n"
    "  - Define the target ${lanewise_${name}_target} before you add lanewise${without}")
endfunction()

# FetchContent cannot recover from a failed clone, and its error names no remedy. So this asks first.
function(lanewise_check_download name)
  list(GET lanewise_${name}_git 0 repository)
  list(GET lanewise_${name}_git 1 tag)
  string(TOLOWER ${name} lower)
  if(EXISTS ${FETCHCONTENT_BASE_DIR}/${lower}-src/.git)
    return()
  elseif(FETCHCONTENT_FULLY_DISCONNECTED)
    lanewise_report_missing(${name} "FETCHCONTENT_FULLY_DISCONNECTED forbids a download")
  endif()
  find_package(Git QUIET)
  if(NOT Git_FOUND)
    lanewise_report_missing(${name} "there is no git to download it with")
  endif()
  execute_process(COMMAND ${GIT_EXECUTABLE} ls-remote --exit-code ${repository} ${tag}
                  TIMEOUT 60 RESULT_VARIABLE status OUTPUT_QUIET)
  if(NOT status EQUAL 0)
    lanewise_report_missing(${name} "git cannot reach its repository")
  endif()
endfunction()

function(lanewise_add_sources name)
  list(GET lanewise_${name}_git 0 repository)
  list(GET lanewise_${name}_git 1 tag)
  # The source directory is added by hand, to keep its targets out of our build and our install.
  FetchContent_Declare(${name} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON
                       SOURCE_SUBDIR added-below)
  FetchContent_MakeAvailable(${name})
  FetchContent_GetProperties(${name} SOURCE_DIR source_dir BINARY_DIR binary_dir)
  set(target ${lanewise_${name}_target})
  if(TARGET ${target})
    # A parent's declaration or dependency provider took precedence.
    return()
  elseif(lanewise_${name}_headers)
    set(headers ${source_dir}/${lanewise_${name}_headers})
    if(NOT IS_DIRECTORY ${headers}/${name})
      lanewise_report_missing(${name} "there is no ${headers}/${name}")
    endif()
    add_library(${target} INTERFACE IMPORTED GLOBAL)
    target_include_directories(${target} INTERFACE ${headers})
    return()
  endif()
  set(BUILD_SHARED_LIBS OFF)
  set(BENCHMARK_ENABLE_TESTING OFF)
  set(BENCHMARK_ENABLE_WERROR OFF)
  set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  add_subdirectory(${source_dir} ${binary_dir} EXCLUDE_FROM_ALL SYSTEM)
endfunction()

function(lanewise_require name)
  set(target ${lanewise_${name}_target})
  set(version ${lanewise_${name}_version})
  set(prefix ${PROJECT_BINARY_DIR}/_deps/${name}-conda)
  string(TOUPPER ${name} upper)
  if(TARGET ${target})
    return()
  elseif(FETCHCONTENT_SOURCE_DIR_${upper})
    lanewise_add_sources(${name})
    return()
  endif()
  find_package(${name} ${version} CONFIG QUIET GLOBAL)
  if(TARGET ${target})
    return()
  elseif(NOT LANEWISE_FETCH)
    lanewise_report_missing(${name} "LANEWISE_FETCH is off")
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

  lanewise_check_download(${name})
  message(STATUS "Fetching ${name} with git")
  lanewise_add_sources(${name})
endfunction()
