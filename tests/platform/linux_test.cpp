#ifdef __linux__

#include "platform/linux.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <string>

#include "support/catch.hpp"

namespace lanewise::test {
namespace {

using Files = std::map<std::string, std::string>;

/// What `ask` makes of a file system that has only these files.
auto answer_from(const Files& files, auto ask) {
  namespace fs = std::filesystem;
  const fs::path root = fs::temp_directory_path() / ("lanewise-root-" + std::to_string(getpid()));
  for (const auto& [name, text] : files) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  const auto answer = ask(root.c_str());
  fs::remove_all(root);
  return answer;
}

double quota_from(const Files& files) { return answer_from(files, detail::cgroup_cpu_quota); }

TEST_CASE("the quota of a version 2 control group is read", "[platform]") {
  const auto quota = [](const char* limit) {
    return quota_from({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", limit}});
  };
  CHECK(quota("200000 100000\n") == 2);
  CHECK(quota("250000 100000\n") == 2.5);
  CHECK(quota("1000 100000\n") == 0.01);
  for (const char* limit : {"max 100000\n", "", "200000", "200000 0\n"}) CHECK(quota(limit) == 0);
  CHECK(quota_from({}) == 0);
}

TEST_CASE("the least quota among a group and its ancestors holds", "[platform]") {
  CHECK(quota_from({{"proc/self/cgroup", "0::/pods/a:b/app\n"},
                    {"sys/fs/cgroup/pods/cpu.max", "800000 100000\n"},
                    {"sys/fs/cgroup/pods/a:b/cpu.max", "150000 50000\n"},
                    {"sys/fs/cgroup/pods/a:b/app/cpu.max", "max 100000\n"},
                    {"sys/fs/cgroup/pods/other/cpu.max", "100000 100000\n"}}) == 3);
}

TEST_CASE("the quota of a version 1 control group is read", "[platform]") {
  const auto quota = [](const std::string& group, const char* limit) {
    return quota_from({{"proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f\n0::/\n"},
                       {"sys/fs/cgroup/cpu" + group + "/cpu.cfs_quota_us", limit},
                       {"sys/fs/cgroup/cpu" + group + "/cpu.cfs_period_us", "100000\n"}});
  };
  CHECK(quota("/docker/1f", "400000\n") == 4);
  CHECK(quota("", "400000\n") == 4);  // as a container sees it
  CHECK(quota("/docker/1f", "-1\n") == 0);
  CHECK(quota("/other", "400000\n") == 0);
}

TEST_CASE("the size of the last cache is read", "[platform]") {
  CHECK(answer_from({{"sys/devices/system/cpu/cpu0/cache/index3/size", "32768K\n"}},
                    detail::sysfs_level_3_bytes) == 32 << 20);
  CHECK(answer_from({}, detail::sysfs_level_3_bytes) == 0);
}

}  // namespace
}  // namespace lanewise::test

#endif
