#include <algorithm>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <set>
#include <string_view>

#include "lanewise/lanewise.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/execution.hpp"
#include "support/guarded_buffer.hpp"
#include "support/literals.hpp"
#include "support/pages.hpp"
#include "support/settings.hpp"

namespace lanewise::test {
namespace {

bool is_available(std::string_view tier) {
  const auto available = available_isas();
  return std::find(available.begin(), available.end(), tier) != available.end();
}

TEST_CASE("the tiers on offer are those of this CPU", "[dispatch]") {
  CHECK(available_isas().front() == "scalar");
#if defined(_MSC_VER)
  CHECK(!(is_available("avx2") && is_available("neon")));
#elif defined(__x86_64__)
  CHECK_FALSE(is_available("neon"));
  // Zig's runtime knows no features at all.
  if (!__builtin_cpu_supports("sse2")) return;
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
  CHECK(is_available("avx2") == avx2);
  CHECK(is_available("avx512") == (avx2 && __builtin_cpu_supports("avx512vbmi2")));
#elif defined(__aarch64__)
  CHECK(available_isas().back() == "neon");
  CHECK(available_isas().size() == 2);
#else
  CHECK(available_isas().size() == 1);
#endif
}

#if defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__))

std::span<std::byte> trapped_page;
volatile std::uintptr_t faulting_instruction;

#ifdef __x86_64__
// QEMU 7 calls a signal's handler on a stack that is not aligned.
[[gnu::force_align_arg_pointer]]
#endif
void note_reader(int /*signal*/, siginfo_t* /*info*/, void* context) {
  const auto& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
#ifdef __x86_64__
  faulting_instruction = machine.gregs[REG_RIP];
#else
  faulting_instruction = machine.pc;
#endif
  set_accessible(trapped_page, true);
}

/// The address of the instruction with which `count` first reads its input, caught by a fault.
std::uintptr_t first_reader() {
  const GuardedBuffer page(page_size(), Edge::start);
  trapped_page = page.bytes();

  struct sigaction trap {};
  trap.sa_flags = SA_SIGINFO;
  trap.sa_sigaction = note_reader;
  struct sigaction previous {};
  sigaction(SIGSEGV, &trap, &previous);
  set_accessible(page.bytes(), false);
  count(page.bytes());
  sigaction(SIGSEGV, &previous, nullptr);
  return faulting_instruction;
}

TEST_CASE("the forced tier is the one that runs", "[dispatch]") {
  const std::string_view initial = isa();
  const std::uintptr_t initial_reader = first_reader();
  std::set<std::uintptr_t> readers;
  for (const std::string_view tier : available_isas()) {
    set_isa(tier);
    CHECK(isa() == tier);
    CHECK((first_reader() == initial_reader) == (tier == initial));
    readers.insert(first_reader());
  }
  set_isa(initial);
  CHECK(readers.size() == available_isas().size());
}

#endif

TEST_CASE("the widest tier is the default", "[dispatch]") {
  const char* forced = std::getenv("LANEWISE_ISA");
  CHECK(isa() == settings().isa.value_or(forced != nullptr ? forced : available_isas().back()));
}

TEST_CASE("set_isa refuses a tier that is not available, and lists those that are", "[dispatch]") {
  const std::string_view before = isa();
  for (const std::string_view tier : {"avx2", "avx512", "neon", "sse9", "AVX2", ""}) {
    if (is_available(tier)) continue;
    check_refused([&] { set_isa(tier); }, {"set_isa:", tier, "scalar", available_isas().back()});
    CHECK(isa() == before);
  }
}

// CTest runs this one in a fresh process for each of several names.
TEST_CASE("LANEWISE_ISA forces a tier, or fails every call until set_isa", "[.environment]") {
  const char* tier = std::getenv("LANEWISE_ISA");
  REQUIRE(tier != nullptr);
  if (is_available(tier)) {
    CHECK(isa() == tier);
    return;
  }
  Bytes out(3, 9);
  const auto call = [&] { unpack(Bytes{1, 0, 2}, out); };
  check_refused(call, {"LANEWISE_ISA", tier, "scalar", available_isas().back()}, {out});
  check_refused([] { isa(); }, {"LANEWISE_ISA", tier});

  // These start with a pass on threads, out of which nothing can be thrown.
  const ForcedThreads forced(2);
  constexpr std::int64_t rows = 4 << 20;
  const Bytes mask(rows, 1);
  Bytes pairs(4 * rows);
  const View table(pairs.data(), {rows, 2});
  const MutableView kept(&pairs[2 * rows], {rows, 2});
  check_refused([&] { count(mask); }, {"LANEWISE_ISA", tier});
  check_refused([&] { compress(table, mask, kept, {.axis = 0}); }, {"LANEWISE_ISA", tier});

  set_isa("scalar");
  CHECK(count(mask) == rows);
  call();
  CHECK(out == Bytes{1, 0, 1});
}

}  // namespace
}  // namespace lanewise::test
