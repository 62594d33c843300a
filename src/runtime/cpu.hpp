#pragma once

namespace lanewise::detail {

// Each checks every feature that the tier's compiler flags enable, and that the operating system
// saves its registers.
bool cpu_runs_avx2();
bool cpu_runs_avx512();

}  // namespace lanewise::detail
