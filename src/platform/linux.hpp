#pragma once

// What Linux tells through /proc and /sys. None of this allocates, since any call may be the first
// to ask. Where the files are missing, each answer is 0 or false.

#include <sched.h>

#include <cstdint>

#include "lanewise/export.h"

namespace lanewise::detail {

/// The least quota of this process's control group and its ancestors, in version 1 or 2, as CPUs.
/// Tests pass another `root` for the file system.
LANEWISE_API double cgroup_cpu_quota(const char* root = "");

LANEWISE_API std::int64_t sysfs_level_3_bytes(const char* root = "");

bool proc_says_forked();

/// The CPUs that any thread of the process may run on.
cpu_set_t affinity_of_all_threads();

}  // namespace lanewise::detail
