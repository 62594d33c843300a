# At -O3 its emulated lanes take several times as long to compile.
target_compile_options(${objects} PRIVATE $<$<CONFIG:Release>:-O2>)
