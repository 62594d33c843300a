#ifdef __linux__

#include "platform/linux.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace lanewise::detail {
namespace {

/// The start of a file, ending in a NUL. It is empty if the file cannot be read.
using FileText = std::array<char, 4096>;

FileText read_text(const char* root, const char* folder, std::string_view subfolder = "",
                   const char* file = "") {
  FileText text{};
  std::array<char, PATH_MAX> path{};
  const int length = std::snprintf(path.data(), path.size(), "%s%s%.*s%s", root, folder,
                                   static_cast<int>(subfolder.size()), subfolder.data(), file);
  const int descriptor = length < PATH_MAX ? open(path.data(), O_RDONLY | O_CLOEXEC) : -1;
  if (descriptor < 0) return text;
  if (read(descriptor, text.data(), text.size() - 1) < 0) text[0] = '\0';
  close(descriptor);
  return text;
}

/// 0 for "max", and for anything else that is not a number.
std::int64_t leading_number(const char* text) { return std::strtoll(text, nullptr, 10); }

constexpr double unlimited = INT_MAX;

double as_cpus(std::int64_t quota, std::int64_t period) {
  return quota > 0 && period > 0 ? static_cast<double>(quota) / static_cast<double>(period)
                                 : unlimited;
}

double version_1_quota(const char* root, std::string_view group) {
  const auto number = [&](const char* file) {
    return leading_number(read_text(root, "/sys/fs/cgroup/cpu", group, file).data());
  };
  return as_cpus(number("/cpu.cfs_quota_us"), number("/cpu.cfs_period_us"));
}

double version_2_quota(const char* root, std::string_view group) {
  const FileText text = read_text(root, "/sys/fs/cgroup", group, "/cpu.max");
  const char* const period = std::strchr(text.data(), ' ');
  return as_cpus(leading_number(text.data()), period != nullptr ? leading_number(period) : 0);
}

/// Removes the first field and its separator from `text`.
std::string_view take_field(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

bool lists_cpu(std::string_view controllers) {
  while (!controllers.empty()) {
    if (take_field(controllers, ',') == "cpu") return true;
  }
  return false;
}

}  // namespace

double cgroup_cpu_quota(const char* root) {
  double least = unlimited;
  const FileText groups = read_text(root, "/proc/self/cgroup");
  // Each line is "number:controllers:group". Version 2 names no controllers.
  for (std::string_view lines = groups.data(); !lines.empty();) {
    std::string_view group = take_field(lines, '\n');
    take_field(group, ':');
    const std::string_view controllers = take_field(group, ':');
    if (!controllers.empty() && !lists_cpu(controllers)) continue;
    const auto quota_of = controllers.empty() ? version_2_quota : version_1_quota;
    // A container may see the host's name for its group, and yet have that group mounted as the
    // root. The walk ends there too.
    for (; group.starts_with('/'); group = group.substr(0, group.rfind('/')))
      least = std::min(least, quota_of(root, group));
    least = std::min(least, quota_of(root, ""));
  }
  return least == unlimited ? 0 : least;
}

std::int64_t sysfs_level_3_bytes(const char* root) {
  // Level 1 has two caches, so the fourth is level 3. Its size is always in KiB.
  const FileText size = read_text(root, "/sys/devices/system/cpu/cpu0/cache/index3/size");
  return leading_number(size.data()) * 1024;
}

bool proc_says_forked() {
  // The flags are the seventh field after the command's name, which may itself hold anything.
  constexpr unsigned forked_without_exec = 0x40;
  const FileText line = read_text("", "/proc/self/stat");
  const char* const name_end = std::strrchr(line.data(), ')');
  unsigned flags = 0;
  return name_end != nullptr &&
         std::sscanf(name_end, ") %*s %*s %*s %*s %*s %*s %u", &flags) == 1 &&
         (flags & forked_without_exec) != 0;
}

cpu_set_t affinity_of_all_threads() {
  cpu_set_t all{};
  sched_getaffinity(0, sizeof all, &all);
  const int folder = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return all;
  // `readdir` would allocate.
  alignas(dirent) std::array<char, 4096> entries;
  while (true) {
    const long bytes = syscall(SYS_getdents64, folder, entries.data(), entries.size());
    if (bytes <= 0) break;
    for (long at = 0; at < bytes;) {
      const auto thread = leading_number(&entries[at + offsetof(dirent, d_name)]);
      if (cpu_set_t its; sched_getaffinity(static_cast<pid_t>(thread), sizeof its, &its) == 0)
        CPU_OR(&all, &all, &its);
      std::uint16_t length = 0;
      std::memcpy(&length, &entries[at + offsetof(dirent, d_reclen)], sizeof length);
      at += length;
    }
  }
  close(folder);
  return all;
}

}  // namespace lanewise::detail

#endif
