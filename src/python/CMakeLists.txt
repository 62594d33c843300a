option(LANEWISE_CARRY_OPENMP "Put GCC's OpenMP runtime into the wheel" OFF)

find_package(Python 3.10 REQUIRED
             COMPONENTS Interpreter Development.Module NumPy ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

# Small calls are all overhead, so this is built for speed, not size. A domain of its own keeps its
# types from other extensions. The stable ABI applies only where `wheel.py-api` asks for it.
nanobind_add_module(_core NOMINSIZE STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN lanewise)
lanewise_add_unit(_core binding *.cpp)
lanewise_warnings(_core)
target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(_core PRIVATE lanewise Python::NumPy)
# Another copy of lanewise in the process must not stand in for this one.
target_link_options(_core PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)

set(binaries _core)
if(LANEWISE_BENCH)
  list(APPEND binaries lanewise-bench)
endif()
install(TARGETS ${binaries} DESTINATION lanewise COMPONENT python)

# auditwheel would copy the runtime in under a new name, and PyTorch would then load a second one.
# Under its own name, whichever copy is loaded first serves the whole process.
if(LANEWISE_CARRY_OPENMP)
  if(NOT LANEWISE_OPENMP OR NOT "gomp" IN_LIST OpenMP_CXX_LIB_NAMES)
    message(FATAL_ERROR "LANEWISE_CARRY_OPENMP needs a build with GCC's OpenMP")
  endif()
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libgomp.so.1
                  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(REAL_PATH ${runtime} runtime)
  install(FILES ${runtime} DESTINATION lanewise RENAME libgomp.so.1 COMPONENT python)
  set_target_properties(${binaries} PROPERTIES INSTALL_RPATH $ORIGIN)
endif()
