# At -O3 the emulated lanes take several times as long to compile.
target_compile_options(${objects} PRIVATE $<$<CONFIG:Release>:-O2>)

# Plain loops ask for vectors with `omp simd`, which needs no runtime, and which a target may have
# to ignore. Without traps, a compiler may work out both sides of a `?:` on floats.
target_compile_options(${objects} PRIVATE
  -fopenmp-simd -fno-trapping-math $<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>)

# The files of these names in this folder define all the same slots, so the generic ones would be
# dead weight.
get_target_property(sources ${objects} SOURCES)
list(FILTER sources EXCLUDE REGEX "/src/kernels/.*/(compare|convert|minmax)\\.cpp$")
set_target_properties(${objects} PROPERTIES SOURCES "${sources}")

# On Arm, GCC notes for each emulated vector of floats that it passed them differently before 10.1.
target_compile_options(${objects} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-psabi>)
