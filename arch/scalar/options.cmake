# At -O3 the emulated lanes take several times as long to compile.
target_compile_options(${objects} PRIVATE $<$<CONFIG:Release>:-O2>)

# Plain loops ask for vectors with `omp simd`, which needs no runtime, and which a target may have
# to ignore. Without traps, a compiler may work out both sides of a `?:` on floats.
lanewise_gnu_options(${objects} PRIVATE -fopenmp-simd -fno-trapping-math)
target_compile_options(${objects} PRIVATE $<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>)

# This folder defines all the slots of the first three, and this tier has no shuffles for planes.
get_target_property(sources ${objects} SOURCES)
list(FILTER sources EXCLUDE REGEX "/src/kernels/.*/(compare|convert|minmax|planes)\\.cpp$")
set_target_properties(${objects} PROPERTIES SOURCES "${sources}")

# On Arm, GCC notes for each emulated vector of floats that it passed them differently before 10.1.
target_compile_options(${objects} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-psabi>)
