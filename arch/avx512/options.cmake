# GCC 12 warns of the self-initialised vectors in its own intrinsics.
lanewise_gnu_options(${objects} PRIVATE -Wno-init-self)
