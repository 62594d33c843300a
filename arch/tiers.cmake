# Every tier, narrowest first: its folder, the processors that it is built for, and the instruction
# sets that it needs. Each of those is both a compiler flag and a field of `Cpu`.
set(avx2_features popcnt bmi bmi2 avx2 fma f16c)

lanewise_add_tier(scalar)
lanewise_add_tier(avx2 FOR x86_64 NEEDS ${avx2_features})
lanewise_add_tier(avx512 FOR x86_64 NEEDS ${avx2_features} avx512f avx512cd avx512bw avx512dq
                  avx512vl avx512ifma avx512vbmi avx512vbmi2 avx512vpopcntdq)
lanewise_add_tier(neon FOR aarch64)
