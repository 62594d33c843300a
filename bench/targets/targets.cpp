#include <algorithm>
#include <utility>

#include "cases/cases.hpp"
#include "lanewise/runtime.hpp"
#include "targets/contest.hpp"
#include "targets/highway.hpp"
#include "targets/loops.hpp"

namespace lanewise::bench {
namespace {

using enum DType;

/// lanewise's side of a target.
struct Call {
  std::string_view case_name;
  DType dtype = f32;
  Index elements = in_cache;
  Density density = half_set;
  int threads = 1;

  std::string name() const { return std::string(case_name) + '/' + name_of(dtype); }

  Side side(Inputs& inputs, const std::string& label = "lanewise") const {
    return {label, case_named(case_name).workload(inputs, dtype, elements, density), threads};
  }
};

struct Peer {
  /// The last part of a row's name.
  std::string name;
  std::function<std::vector<Side>(const Call&, const Workload&)> sides;
  std::string obstacle{};
};

Peer loop(const std::string& kind) {
  return {kind, [kind](const Call& call, Workload work) {
            work.run = native_loop(call.case_name, work);
            return std::vector<Side>{{kind + " loop", work}};
          }};
}

/// The native loop of another case, which does less.
Peer loop_of(const std::string& name, const Call& other) {
  return {name, [other](const Call&, const Workload& work) {
            return loop("native").sides(other, other.side(*work.memory).work);
          }};
}

/// A copy of as many elements, on as many threads.
Peer copy() {
  return {"memcpy", [](const Call& call, const Workload& work) {
            return std::vector<Side>{
                {"memcpy", copy_workload(*work.memory, call.dtype, work.elements, call.threads)}};
          }};
}

/// lanewise itself, on other terms.
Peer itself(const std::string& name, const std::string& label, const Call& other) {
  return {name, [label, other](const Call&, const Workload& work) {
            return std::vector<Side>{other.side(*work.memory, label)};
          }};
}

Peer highway(Spellings* spellings) {
  return {"highway",
          [=](const Call& call, const Workload& work) { return spellings(call.case_name, work); },
          spellings == nullptr ? "built without Highway" : ""};
}

#ifdef LANEWISE_HIGHWAY_NATIVE
constexpr Spellings* best_highway = highway_native;
#else
constexpr Spellings* best_highway = nullptr;
#endif
#ifdef LANEWISE_HIGHWAY_AVX2
constexpr Spellings* avx2_highway = highway_avx2;
#else
constexpr Spellings* avx2_highway = nullptr;
#endif

/// Adds rows to one group.
struct Group {
  std::vector<Target>& targets;
  std::string name;
  std::string tier{isa()};

  void add(const Call& call, const Peer& peer, Goal goal, const std::string& detail = "") const {
    const auto tiers = available_isas();
    std::string obstacle = peer.obstacle;
    if (call.threads > machine_threads()) obstacle = "only one thread is available";
    if (std::find(tiers.begin(), tiers.end(), tier) == tiers.end()) {
      obstacle = "this CPU has no " + tier;
    }
    const auto contest = [call, peer](Inputs& inputs) {
      const Side ours = call.side(inputs);
      return Contest{ours, peer.sides(call, ours.work)};
    };
    targets.push_back(
        {name + '/' + call.name() + detail + '/' + peer.name, goal, contest, tier, obstacle});
  }
};

// These floors were set for AVX-512. The `cache` group holds the chosen tier to them as well.
void add_floors(const Group& group) {
  group.add({"compress"}, loop("scalar"), {Goal::speed, 5});
  group.add({"reverse"}, copy(), {Goal::speed, 0.85});
  group.add({"minimum4_winner"}, loop_of("native_no_winner", {"minimum4"}), {Goal::speed, 0.6});
}

void add_in_cache(const Group& group) {
  add_floors(group);
  group.add({"causal_mask"}, copy(), {Goal::speed, 0.8});
  group.add({"cross_entropy"}, copy(), {Goal::time, 7});
  for (const Call& call :
       {Call{"compress_by_bits"}, {"compress_by_bits", u8}, {"expand_by_bits"}}) {
    group.add(call, highway(best_highway), {Goal::speed, 1});
  }
  const std::vector<Call> calls{{"compress"},        {"compress", u8}, {"expand"},
                                {"where"},           {"compare"},      {"minimum4"},
                                {"minimum4_winner"}, {"causal_mask"},  {"reverse"},
                                {"mirror_rgb", u8},  {"cross_entropy"}};
  for (const Call& call : calls) group.add(call, loop("native"), {Goal::speed, 0.95});
}

void add_avx2(const Group& group) {
  group.add({"compress"}, loop("scalar"), {Goal::speed, 2.5});
  group.add({"compress_by_bits"}, highway(avx2_highway), {Goal::speed, 1});
}

void add_densities(const Group& group) {
  for (const DType dtype : {f32, u8}) {
    for (const Density& density : densities) {
      group.add({"compress_by_bits", dtype, in_cache, density}, highway(best_highway),
                {Goal::speed, 0.95}, "/density:" + std::string(density.name));
    }
  }
}

void add_beyond_cache(const Group& group) {
  for (const Case& one : all_cases()) {
    for (const DType dtype : one.dtypes) {
      if (one.is_loss || (dtype != one.dtypes.front() && dtype != bit)) continue;
      const Index elements = 128 * mib * 8 / bytes_of(dtype, 8);
      for (const int threads : {1, 2}) {
        group.add({one.name, dtype, elements, half_set, threads}, copy(), {Goal::bandwidth, 0.9},
                  "/threads:" + std::to_string(threads));
      }
    }
  }
}

const std::vector<Call> one_of_each_family{
    {"compare"}, {"count", u8}, {"minimum4_winner"}, {"compress"}, {"expand"},
    {"where"},   {"reverse"},   {"causal_mask"},     {"mse"},      {"cross_entropy"}};

void add_threads(const Group& group) {
  const Call alone{"cross_entropy_32k", f32, 256 * Index{32768}};
  Call paired = alone;
  paired.threads = 2;
  group.add(paired, itself("two_over_one", "one thread", alone), {Goal::speed, 1.6});
}

void add_default_threads(const Group& group) {
  for (Call call : one_of_each_family) {
    for (call.elements = 4 * kib; call.elements <= 16 * mib; call.elements *= 2) {
      Call by_default = call;
      by_default.threads = 0;
      group.add(by_default, itself("one_thread", "one thread", call), {Goal::time, 1.05},
                "/n:" + std::to_string(call.elements));
    }
  }
}

void add_small_calls(const Group& group) {
  for (const Case& one : all_cases()) {
    // Cut down to 64 elements, this one is `cross_entropy` again.
    if (one.dtypes.front() != f32 || one.name == "cross_entropy_32k") continue;
    group.add({one.name, f32, 64, half_set, 0}, copy(), {Goal::time, 10});
  }
}

void add_ten_times(const Group& group) {
  for (Call call : one_of_each_family) {
    const double bytes_per_element = case_named(call.case_name).bytes_per_element(call.dtype);
    call.elements = static_cast<Index>(256 * mib / bytes_per_element);
    Call larger = call;
    larger.elements *= 10;
    group.add(larger, itself("tenth", "a tenth", call), {Goal::time, 11});
  }
}

void add_untimed(std::vector<Target>& targets) {
  const auto add = [&](const std::string& name, const std::string& reason) {
    targets.push_back({"untimed/" + name, {}, {}, std::string(isa()), reason});
  };
  add("neon", "its vector loops are shown by disassembly");
  add("allocations", "a test has to count them");
  add("footprint", "the library's size and build time come from a build");
}

}  // namespace

std::vector<Target> all_targets() {
  std::vector<Target> targets;
  add_in_cache({targets, "cache"});
  add_floors({targets, "avx512", "avx512"});
  add_avx2({targets, "avx2", "avx2"});
  add_densities({targets, "density"});
  add_small_calls({targets, "small"});
  for (Target& target : module_targets()) targets.push_back(std::move(target));
  add_threads({targets, "threads"});
  add_default_threads({targets, "default"});
  add_beyond_cache({targets, "memory"});
  add_ten_times({targets, "tenfold"});
  add_untimed(targets);
  return targets;
}

}  // namespace lanewise::bench
