# Chooses the threads of large calls. Afterwards LANEWISE_OPENMP says whether OpenMP is in use.

if(LANEWISE_OPENMP)
  find_package(OpenMP QUIET COMPONENTS CXX)
  # MSVC's default is version 2, which cannot tell whether it is inside a region.
  if(OpenMP_CXX_FOUND AND NOT OpenMP_CXX_VERSION MATCHES "^[123]\\.")
    target_link_libraries(lanewise PRIVATE $<BUILD_INTERFACE:OpenMP::OpenMP_CXX>)
  else()
    if(NOT lanewise_told_of_pool)
      message(STATUS "lanewise: found no OpenMP 4 or later, so lanewise will use its own threads")
      set(lanewise_told_of_pool ON CACHE INTERNAL "")
    endif()
    set(LANEWISE_OPENMP OFF)
    set(LANEWISE_POOL ON)
  endif()
endif()

# The flag and not the target, so that the installed package has nothing to find.
find_package(Threads REQUIRED)
target_link_libraries(lanewise PRIVATE ${CMAKE_THREAD_LIBS_INIT})
if(LANEWISE_OPENMP OR LANEWISE_POOL)
  target_link_libraries(lanewise PRIVATE ${CMAKE_DL_LIBS})
endif()

set(lanewise_starts_threads $<OR:$<BOOL:${LANEWISE_OPENMP}>,$<BOOL:${LANEWISE_POOL}>>)
target_compile_definitions(lanewise PRIVATE LANEWISE_STARTS_THREADS=${lanewise_starts_threads})
