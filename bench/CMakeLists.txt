if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  message(FATAL_ERROR "lanewise-bench needs inline assembly, which MSVC lacks. "
                      "Build it with clang-cl or MinGW, or pass -DLANEWISE_BENCH=OFF.")
elseif(NOT (LINUX OR APPLE OR WIN32))
  message(FATAL_ERROR "lanewise-bench runs on Linux, macOS and Windows, but not on "
                      "${CMAKE_SYSTEM_NAME}. Pass -DLANEWISE_BENCH=OFF.")
endif()

if(NOT TARGET benchmark::benchmark)
  lanewise_require(benchmark)
  if(TARGET benchmark)
    # Its sources are built with -pedantic-errors, under which the newest Clang refuses them.
    lanewise_gnu_options(benchmark PRIVATE -w)
  endif()
endif()
lanewise_require(nlohmann_json)

# What both programs share: the list of cases, the timer and the command line.
add_library(lanewise-bench-core STATIC)
lanewise_add_unit(lanewise-bench-core cases cases/*.cpp)
lanewise_add_unit(lanewise-bench-core common common/*.cpp)
# A unit of their own keeps the macros of the system's headers from the other files.
lanewise_add_unit(lanewise-bench-core system system/*.cpp)
lanewise_warnings(lanewise-bench-core)
target_include_directories(lanewise-bench-core PUBLIC . PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(lanewise-bench-core PUBLIC lanewise::lanewise PRIVATE benchmark::benchmark)
if(LANEWISE_OPENMP)
  target_link_libraries(lanewise-bench-core PRIVATE OpenMP::OpenMP_CXX)
endif()
if(WIN32)
  target_link_libraries(lanewise-bench-core PRIVATE advapi32 ntdll)
endif()

add_subdirectory(probes/tiers)

# The flags that the kernels were built with go into each result file. Some depend on the
# configuration, so they are known only when the build is generated.
string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
string(STRIP "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${config}}" build_flags)
foreach(tier IN LISTS lanewise_tiers)
  set(options "$<TARGET_PROPERTY:lanewise_${tier},COMPILE_OPTIONS>")
  string(APPEND build_flags "; ${tier}: $<JOIN:$<FILTER:${options},INCLUDE,^(/clang:)?-[fmO]>, >")
endforeach()

# The program carries the scores of the reference files.
file(GLOB references CONFIGURE_DEPENDS lanewise_report/references/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${references} sweep/build_info.hpp.in)
foreach(reference IN LISTS references)
  file(READ ${reference} json)
  get_filename_component(name ${reference} NAME_WE)
  string(JSON context GET "${json}" context)
  string(JSON scores GET "${json}" scores)
  string(APPEND reference_summaries
         "R\"json({\"name\": \"${name}\", \"context\": ${context}, \"scores\": ${scores}})json\",\n")
endforeach()

file(READ sweep/build_info.hpp.in build_info)
string(CONFIGURE "${build_info}" build_info @ONLY)
file(GENERATE OUTPUT info$<CONFIG>/build_info.hpp CONTENT "${build_info}"
     CONDITION $<COMPILE_LANGUAGE:CXX> TARGET lanewise)

add_library(lanewise-sweep STATIC)
foreach(part ceilings clock instructions latency shared_core)
  lanewise_add_unit(lanewise-sweep probes probes/${part}.cpp)
endforeach()
foreach(part comparison measure placement plan progress scores tables)
  lanewise_add_unit(lanewise-sweep sweep sweep/${part}.cpp)
endforeach()
foreach(part json results_file)
  lanewise_add_unit(lanewise-sweep files sweep/${part}.cpp)
endforeach()
lanewise_warnings(lanewise-sweep)
target_include_directories(lanewise-sweep PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/info$<CONFIG>)
target_link_libraries(lanewise-sweep PUBLIC lanewise-bench-core lanewise-bench-tiers
                      PRIVATE benchmark::benchmark nlohmann_json::nlohmann_json)

add_executable(lanewise-bench sweep/main.cpp)
lanewise_warnings(lanewise-bench)
target_link_libraries(lanewise-bench PRIVATE lanewise-sweep)

if(LANEWISE_INSTALL)
  file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  if(APPLE)
    set_target_properties(lanewise-bench PROPERTIES INSTALL_RPATH @loader_path/${libraries})
  else()
    set_target_properties(lanewise-bench PROPERTIES INSTALL_RPATH $ORIGIN/${libraries})
  endif()
  install(TARGETS lanewise-bench)

  file(RELATIVE_PATH package_home ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/lanewise)
  file(READ report.py launcher)
  string(REPLACE "PACKAGE_HOME = \".\"" "PACKAGE_HOME = \"${package_home}\"" launcher "${launcher}")
  file(CONFIGURE OUTPUT lanewise-report.py CONTENT "${launcher}" @ONLY)
  # Windows knows a script by its extension.
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/lanewise-report.py TYPE BIN
          RENAME lanewise-report$<$<PLATFORM_ID:Windows>:.py>)
  install(DIRECTORY lanewise_report DESTINATION ${CMAKE_INSTALL_DATADIR}/lanewise
          PATTERN __pycache__ EXCLUDE)
endif()

if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(demo COMMAND lanewise-bench --out ${PROJECT_BINARY_DIR}/demo.json
                    USES_TERMINAL VERBATIM)
endif()

if(LINUX AND NOT CMAKE_CROSSCOMPILING AND (lanewise_targets_x86_64 OR lanewise_targets_aarch64))
  add_subdirectory(targets EXCLUDE_FROM_ALL)
endif()

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  set(release ${PROJECT_SOURCE_DIR}/tests/compatibility/0.1.0)
  add_executable(lanewise-bench-tests)
  lanewise_add_unit(lanewise-bench-tests bench_tests tests/*.cpp)
  target_compile_definitions(lanewise-bench-tests PRIVATE LANEWISE_RELEASE="${release}")
  lanewise_warnings(lanewise-bench-tests)
  target_link_libraries(lanewise-bench-tests PRIVATE lanewise-sweep lanewise-test-support)
  add_test(NAME bench.parts COMMAND lanewise-bench-tests)
  set_tests_properties(bench.parts PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)

  set(command ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:lanewise-bench>)
  add_test(NAME bench.program
           COMMAND ${CMAKE_COMMAND} "-DBENCH=${command}" -DRELEASE=${release} -DCONFIG=$<CONFIG>
                   -DSYSTEM=${CMAKE_SYSTEM_NAME} -DTHREADS=${lanewise_starts_threads}
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/tests/program_test.cmake)
  set_tests_properties(bench.program PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)

  if(TARGET lanewise-peers)
    add_test(NAME bench.peers.build
             COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target lanewise-peers)
    add_test(NAME bench.peers
             COMMAND lanewise-peers --check --filter
                     "^(tuned|density|bare|l2|scalar|small)/|^memory/(masked_copy|count/u8)")
    set_tests_properties(bench.peers.build PROPERTIES FIXTURES_SETUP peers RUN_SERIAL ON LABELS slow)
    set_tests_properties(bench.peers PROPERTIES FIXTURES_REQUIRED peers LABELS slow)
  endif()
endif()
