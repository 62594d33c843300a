#include <algorithm>
#include <utility>

#include "cases/cases.hpp"
#include "common/machine.hpp"
#include "targets/contest.hpp"
#include "targets/rivals/rivals.hpp"

namespace lanewise::bench {
namespace {

using enum DType;

constexpr Index in_cache = 65536;
constexpr Goal level_with_peer{Goal::speed, 0.95};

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

  /// With as many elements as make a working set of `bytes`.
  Call sized(Index bytes) const {
    const double each = case_named(case_name).bytes_per_element(dtype);
    return {case_name, dtype, elements_in(bytes, each), density, threads};
  }
};

/// 65,536 elements, or an RGB image of 128 x 128.
Call call_in_cache(const Case& one, DType dtype) {
  const bool is_rgb = one.row > 0 && one.row % 3 == 0;
  return {one.name, dtype, is_rgb ? 3 * 128 * 128 : in_cache};
}

bool takes_logarithms(const Case& one) {
  return one.name.starts_with("bce") || one.name == "kl_div" ||
         one.name.starts_with("cross_entropy");
}

/// Makes the sides that run on the arrays of lanewise's workload.
using Rivals = std::function<std::vector<Side>(const Workload&)>;

/// Null if none of `spellings` does the job of `call`.
Rivals spelled(std::vector<Spelling> spellings, const Call& call) {
  std::erase_if(spellings, [&](const Spelling& one) {
    return one.case_name != call.case_name || one.dtype != call.dtype;
  });
  if (spellings.empty()) return nullptr;
  return [spellings](const Workload& work) {
    std::vector<Side> sides;
    sides.reserve(spellings.size());
    for (const Spelling& one : spellings) sides.push_back(one.side(work));
    return sides;
  };
}

/// lanewise itself, on other terms.
Rivals itself(const std::string& label, const Call& other) {
  return [=](const Workload& work) { return std::vector<Side>{other.side(*work.memory, label)}; };
}

/// The rivals that may use the instructions of the chosen tier, and no wider ones.
struct Build {
  Spellings* loops;
  Spellings* highway;
  Spellings* stream_copies;
  Ceilings* ceilings;
  std::string obstacle{};

  Rivals ceiling(int threads) const {
    return [make = ceilings, threads](const Workload& work) { return make(work, threads); };
  }
};

#ifdef LANEWISE_HIGHWAY
#define LANEWISE_BUILD_OF(name) \
  Build { name::loops, name::highway, name::stream_copies, name::ceilings }
#else
#define LANEWISE_BUILD_OF(name) \
  Build { name::loops, nullptr, name::stream_copies, name::ceilings }
#endif

Build build_for(const Machine& machine) {
  Build build = LANEWISE_BUILD_OF(native);
  if (machine.tier == machine.tiers.back()) return build;
#ifdef LANEWISE_HELD_TO_AVX2
  if (machine.tier == "avx2") return LANEWISE_BUILD_OF(held_to_avx2);
#endif
  build.obstacle = "no rival is held to the " + machine.tier + " tier";
  return build;
}

class Targets {
 public:
  std::vector<Target> list() && {
    add_tuned_peers();
    add_densities();
    add_bare_loops();
    add_ceiling_in_l2();
    add_scalar_tier();
    add_small_calls();
    add_two_threads();
    add_default_threads();
    add_ceiling_in_memory();
    add_tenfold();
    add_untimed("allocations", "a test has to count them");
    add_untimed("footprint", "the library's size and build time come from a build");
    return std::move(targets_);
  }

 private:
  /// The row is named GROUP/CASE/DTYPE, then `detail`.
  Target& add(const std::string& group, const Call& call, const std::string& detail, Goal goal,
              const Rivals& rivals, const Rivals& ceilings = nullptr) {
    const auto contest = [=](Inputs& inputs) {
      const Side ours = call.side(inputs);
      return Contest{ours, rivals(ours.work), ceilings ? ceilings(ours.work) : std::vector<Side>{}};
    };
    targets_.push_back({group + '/' + call.name() + detail, goal, contest, machine_.tier});
    return targets_.back();
  }

  void add_untimed(const std::string& name, const std::string& reason) {
    targets_.push_back({"untimed/" + name, {}, {}, machine_.tier, reason});
  }

  static void for_each_job(const std::function<void(const Case&, DType)>& visit) {
    for (const Case& one : all_cases()) {
      for (const DType dtype : one.dtypes) visit(one, dtype);
    }
  }

  std::vector<Spelling> highway() const {
    return build_.highway == nullptr ? std::vector<Spelling>{} : build_.highway();
  }

  void add_tuned_peers() {
    std::vector<Spelling> peers = build_.loops();
    for (const Spelling& one : highway()) peers.push_back(one);
    for_each_job([&](const Case& one, DType dtype) {
      const Call call = call_in_cache(one, dtype);
      const Rivals rivals = spelled(peers, call);
      if (!rivals) return;
      Target& target = add("tuned", call, "", level_with_peer, rivals, build_.ceiling(1));
      target.obstacle = build_.obstacle;
      target.family = one.family;
    });
  }

  void add_densities() {
    for (const DType dtype : {f32, u8}) {
      for (const Density& density : densities) {
        const Call call{"compress_by_bits", dtype, in_cache, density};
        const Rivals rivals = spelled(highway(), call);
        add("density", call, "/density:" + std::string(density.name), level_with_peer, rivals)
            .obstacle = rivals ? build_.obstacle : "built without Highway";
      }
    }
  }

  void add_bare_loops() {
    constexpr Index in_memory = 64 * mib;
    const auto add_loop = [&](const Spelling& loop, Index elements, const std::string& obstacle) {
      const Call call{loop.case_name, loop.dtype, elements};
      add("bare", call, '/' + loop.label, {Goal::speed, 0.9}, spelled({loop}, call)).obstacle =
          obstacle;
    };
    for (const auto& [loop, needs_avx512, is_for_memory] : intrinsic_loops()) {
      const bool can_run = machine_.tier == "avx512" || (machine_.tier == "avx2" && !needs_avx512);
      const Index width = std::max<Index>(case_named(loop.case_name).row, 1);
      add_loop(loop, is_for_memory ? in_memory : in_cache * width,
               can_run        ? ""
               : needs_avx512 ? "it needs the avx512 tier"
                              : "it needs the avx2 tier or a wider one");
    }
    for (const Spelling& loop : build_.stream_copies()) add_loop(loop, in_memory, build_.obstacle);
  }

  void add_ceiling_in_l2() {
    for_each_job([&](const Case& one, DType dtype) {
      if (one.family == "losses") return;
      add("l2", Call{one.name, dtype}.sized(256 * kib), "", {Goal::speed, 0.8}, build_.ceiling(1))
          .obstacle = build_.obstacle;
    });
  }

  void add_ceiling_in_memory() {
    std::vector<int> thread_counts{1};
    if (machine_.threads > 1) thread_counts.push_back(machine_.threads);
    for_each_job([&](const Case& one, DType dtype) {
      if (takes_logarithms(one) || (dtype != one.dtypes.front() && dtype != bit)) return;
      Call call = Call{one.name, dtype}.sized(beyond_cache());
      for (const int threads : thread_counts) {
        call.threads = threads;
        add("memory", call, "/threads:" + std::to_string(threads), {Goal::speed, 0.9},
            build_.ceiling(threads))
            .obstacle = build_.obstacle;
      }
    });
  }

  void add_scalar_tier() {
    const std::vector<Spelling> loops = plain::loops();
    for_each_job([&](const Case& one, DType dtype) {
      const Call call = call_in_cache(one, dtype);
      if (const Rivals rivals = spelled(loops, call)) {
        add("scalar", call, "", level_with_peer, rivals).tier = "scalar";
      }
    });
  }

  void add_small_calls() {
    const Rivals copy_of_input = [](const Workload& work) {
      return std::vector<Side>{{"memcpy", copy_workload(*work.memory, f32, work.elements, 1)}};
    };
    for (const Case& one : all_cases()) {
      // The target is for contiguous f32. At 64 elements, 32,768 classes are `cross_entropy` again.
      if (one.dtypes.front() != f32 ||
          one.is_among({"copy_strided", "copy_transposed", "cross_entropy_32k"})) {
        continue;
      }
      const bool is_elementwise_or_compress =
          one.family == "masks" || one.family == "minmax" || one.name == "copy" ||
          (one.family == "select" && !one.is_among({"expand", "expand_by_bits", "masked_copy"}));
      const double copies = is_elementwise_or_compress ? 6 : takes_logarithms(one) ? 30 : 15;
      add("small", {one.name, f32, 64, half_set, 0}, "", {Goal::time, copies}, copy_of_input);
    }
  }

  void add_two_threads() {
    for (const Case& one : all_cases()) {
      if (!takes_logarithms(one)) continue;
      const Call alone{one.name, f32, 8 * mib};
      Call paired = alone;
      paired.threads = 2;
      add("threads", paired, "", {Goal::speed, 1.7}, itself("one thread", alone)).obstacle =
          machine_.threads < 2 ? "only one thread is available" : "";
    }
  }

  static std::vector<Call> one_of_each_kind() {
    return {{"compare"}, {"count", u8}, {"minimum4_winner"}, {"compress"}, {"expand"},
            {"where"},   {"reverse"},   {"causal_mask"},     {"mse"},      {"cross_entropy"}};
  }

  void add_default_threads() {
    for (Call call : one_of_each_kind()) {
      for (call.elements = 4 * kib; call.elements <= 16 * mib; call.elements *= 2) {
        Call by_default = call;
        by_default.threads = 0;
        add("default", by_default, "/n:" + std::to_string(call.elements), {Goal::time, 1.05},
            itself("one thread", call));
      }
    }
  }

  void add_tenfold() {
    for (const Call& call : one_of_each_kind()) {
      const Call tenth = call.sized(256 * mib);
      Call whole = tenth;
      whole.elements *= 10;
      add("tenfold", whole, "", {Goal::time, 11}, itself("a tenth", tenth));
    }
  }

  Index beyond_cache() const { return std::max(256 * mib, machine_.largest_working_set()); }

  Machine machine_ = Machine::detect();
  Build build_ = build_for(machine_);
  std::vector<Target> targets_;
};

}  // namespace

std::vector<Target> all_targets() { return Targets().list(); }

}  // namespace lanewise::bench
