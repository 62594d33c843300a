# GCC notes for each struct of float vectors that it passed them differently before 10.1.
target_compile_options(${objects} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-psabi>)
