# The library, its headers, the CMake package and the pkg-config file. The tree can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# A static lanewise needs the C++ and OpenMP runtimes of the compiler that built it, which a
# consumer's linker may not add: it may be C's, or another vendor's.
set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER cxx_runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")
list(REMOVE_DUPLICATES cxx_runtime)
list(TRANSFORM cxx_runtime PREPEND -l)

set(openmp_runtime "")
if(LANEWISE_OPENMP)
  foreach(name IN LISTS OpenMP_CXX_LIB_NAMES)
    cmake_path(GET OpenMP_${name}_LIBRARY PARENT_PATH directory)
    if(NOT directory IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
      list(APPEND openmp_runtime -L${directory})
    endif()
    list(APPEND openmp_runtime -l${name})
  endforeach()
endif()

list(JOIN openmp_runtime " " pc_openmp)
list(JOIN cxx_runtime " " pc_cxx)
if(BUILD_SHARED_LIBS)
  set(pc_libs_private "${pc_openmp} ${pc_cxx}")
else()
  set(pc_libs "${pc_openmp} ${pc_cxx}")
  list(TRANSFORM cxx_runtime REPLACE ".+" "$<$<LINK_LANGUAGE:C>:\\0>")
  foreach(item IN LISTS openmp_runtime cxx_runtime)
    target_link_libraries(lanewise INTERFACE $<INSTALL_INTERFACE:${item}>)
  endforeach()
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/lanewise)
install(TARGETS lanewise EXPORT lanewise INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/lanewise TYPE INCLUDE)
install(EXPORT lanewise NAMESPACE lanewise:: FILE lanewiseConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(lanewiseConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/lanewiseConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/lanewise.pc.in lanewise.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lanewise.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
