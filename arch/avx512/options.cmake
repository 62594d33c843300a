# GCC 12 warns of the self-initialised vectors in its own intrinsics.
target_compile_options(${objects} PRIVATE -Wno-init-self)
