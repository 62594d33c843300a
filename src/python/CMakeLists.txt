find_package(Python 3.10 REQUIRED
             COMPONENTS Interpreter Development.Module NumPy ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

# Small calls are all overhead, so this is built for speed, not size. A domain of its own keeps its
# types from other extensions. The stable ABI applies only where `wheel.py-api` asks for it.
nanobind_add_module(_core NOMINSIZE STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN lanewise)
lanewise_add_unit(_core binding *.cpp)
lanewise_warnings(_core)
target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(_core PRIVATE lanewise Python::NumPy ${CMAKE_DL_LIBS})
# Another copy of lanewise in the process must not stand in for this one.
target_link_options(_core PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)

set(binaries _core)
if(LANEWISE_BENCH)
  list(APPEND binaries lanewise-bench)
  # An installed Google Benchmark may be a shared library outside the loader's path.
  set_target_properties(lanewise-bench PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
install(TARGETS ${binaries} DESTINATION lanewise COMPONENT python)
