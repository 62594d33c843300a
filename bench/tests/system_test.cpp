#include "system/system.hpp"

#include <algorithm>
#include <chrono>
#include <new>
#include <thread>

#include "cases/array.hpp"
#include "support/catch.hpp"

namespace lanewise::bench {
namespace {

TEST_CASE("the system describes the machine") {
  CHECK_FALSE(cpu_name().empty());
  CHECK(memory_bytes() > 64 * mib);
  const std::vector<int> cpus = allowed_cpus();
  REQUIRE_FALSE(cpus.empty());
  const Conditions here = conditions_of(cpus);
  CHECK(here.cores <= std::ssize(cpus));
  CHECK(here.efficiency_cores.value_or(0) <= here.cores);
}

TEST_CASE("fresh pages are aligned and hold zeros") {
  for (const bool prefer_huge : {false, true}) {
    const Pages pages = fresh_pages(mib, prefer_huge);
    CHECK(reinterpret_cast<std::uintptr_t>(pages.get()) % page == 0);
    CHECK(std::count(pages.get(), pages.get() + mib, std::byte{0}) == mib);
  }
  CHECK_THROWS_AS(fresh_pages(Index{1} << 62), std::bad_alloc);
}

TEST_CASE("CPU clocks run during work, and a thread's stands still during sleep") {
  using namespace std::chrono_literals;
  const double of_process = process_cpu_seconds(), at_start = thread_cpu_seconds();
  const auto deadline = std::chrono::steady_clock::now() + 20s;
  while (thread_cpu_seconds() < at_start + 0.1 && std::chrono::steady_clock::now() < deadline) {
  }
  const double after_work = thread_cpu_seconds();
  CHECK(after_work >= at_start + 0.1);
  CHECK(process_cpu_seconds() > of_process + 0.05);
  std::this_thread::sleep_for(200ms);
  CHECK(thread_cpu_seconds() < after_work + 0.1);
}

}  // namespace
}  // namespace lanewise::bench
