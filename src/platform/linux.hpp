#pragma once

// What Linux tells through /proc and /sys. None of this allocates, since any call may be the first
// to ask. Where the files are missing, each answer is 0 or false.

#include <cstdint>

#include "lanewise/export.h"

namespace lanewise::detail {

/// The least quota of this process's control group and its ancestors, in version 1 or 2, as CPUs
/// and rounded up. Tests pass another `root` for the file system.
LANEWISE_API int cgroup_cpu_quota(const char* root = "");

LANEWISE_API std::int64_t sysfs_level_3_bytes(const char* root = "");

bool proc_says_forked();

}  // namespace lanewise::detail
