#include "slots/trial.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "common/statistics.hpp"
#include "common/timer.hpp"

namespace lanewise::slots {
namespace {

/// Names the case and the tier that are running. A signal handler could not compose it.
std::string running;
std::set<std::string_view> choice_names;

void report_crash(int signal) {
  // The fault is in a kernel, which holds no lock of the stream.
  std::printf("%scrashed\n", running.c_str());
  std::fflush(stdout);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

std::uint64_t seed_of(std::uint64_t seed, std::string_view entry, Index index) {
  for (const char letter : entry) seed = Random(seed + letter).bits();
  return Random(seed + index).bits();
}

}  // namespace

Trial::Trial(const Options& options, std::span<const Tier> tiers, const Entry& entry, Index index)
    : options_(options),
      tiers_(tiers),
      entry_(entry),
      index_(index),
      random_(seed_of(options.seed, entry.name, index)),
      memory_(random_, is_timed()),
      type_(entry.type) {
  if (type_.size() != 0) return;
  type_ =
      opaque(choose_positive("size", 24, random_.pick({5, 7, 9, 15, 17, 24, 32, 33, 64, 65, 130})));
}

Trial::~Trial() { running.clear(); }

void Trial::report_crashes() {
  for (const int signal : {SIGSEGV, SIGILL, SIGFPE}) std::signal(signal, report_crash);
#ifdef SIGBUS
  std::signal(SIGBUS, report_crash);
#endif
}

const std::set<std::string_view>& Trial::choices_made() { return choice_names; }

std::optional<std::string_view> Trial::pinned(std::string_view name) const {
  const auto pin = options_.pinned.find(name);
  return pin != options_.pinned.end() ? std::optional(pin->second) : std::nullopt;
}

void Trial::note(std::string_view name, std::string_view value) {
  choice_names.insert(name);
  choices_.append(" ").append(name).append("=").append(value);
}

std::string_view Trial::choose(std::string_view name, std::span<const std::string_view> values) {
  const std::string_view value =
      pinned(name).value_or(is_timed() ? values.front() : random_.pick(values));
  if (std::ranges::find(values, value) == values.end()) {
    std::string message = "in " + entry_.name + ", " + std::string(name) + " can be:";
    for (const auto known : std::set(values.begin(), values.end())) message.append(" ") += known;
    throw std::invalid_argument(message);
  }
  note(name, value);
  return value;
}

std::string_view Trial::choose(std::string_view name,
                               std::initializer_list<std::string_view> values) {
  return choose(name, std::span(values.begin(), values.end()));
}

Index Trial::choose(std::string_view name, Index usual, Index drawn) {
  const auto pin = pinned(name);
  const Index value = pin ? parse_count(name, *pin) : is_timed() ? usual : drawn;
  note(name, std::to_string(value));
  return value;
}

Index Trial::choose_positive(std::string_view name, Index usual, Index drawn) {
  const Index value = choose(name, usual, drawn);
  if (value == 0) throw std::invalid_argument(std::string(name) + " cannot be 0");
  return value;
}

Index Trial::length() {
  const double kind = random_.unit();
  const Index drawn = kind < 0.45   ? random_.between(0, 130)
                      : kind < 0.65 ? 64 * random_.between(1, 17) + random_.between(-1, 1)
                      : kind < 0.92 ? random_.between(130, 1200)
                                    : random_.between(1200, 10000);
  return choose("elements", 16384, drawn);
}

void Trial::rotate(MaskSource& source, std::vector<const std::byte*> turns) {
  rotations_.push_back({&source, std::move(turns)});
}

void Trial::run(Index elements, const std::function<void()>& call,
                const std::function<void()>& verify) {
  for (const Tier& tier : tiers_) {
    running = entry_.name + " on " + tier.name + ", seed " + std::to_string(options_.seed) +
              ", case " + std::to_string(index_) + ":" + choices_ + "\n  ";
    tier.activate();
    if (entry_.is_optional && entry_.address() == 0) continue;
    memory_.restore();
    call();
    if (const std::string fault = memory_.fault(); !fault.empty()) fail(fault);
    if (verify) verify();
  }
  if (is_timed()) time(elements, call);
}

void Trial::run_counting(Index elements, Index expected, const std::function<Index()>& call) {
  Index count = 0;
  const auto keep_count = [&] { count = call(); };
  run(elements, keep_count, [&] { expect_equal("the count", count, expected); });
}

void Trial::expect_equal(std::string_view what, Index actual, Index expected) const {
  if (actual == expected) return;
  fail(std::string(what) + " is " + std::to_string(actual) + ", expected " +
       std::to_string(expected));
}

void Trial::fail(const std::string& fault) const { throw Failure(running + fault); }

void Trial::time(Index elements, const std::function<void()>& call) {
  constexpr double sample_seconds = 400e-6;
  std::vector<bench::Timer> timers;
  std::vector<std::size_t> columns;
  std::set<std::uintptr_t> kernels;
  timings_.resize(tiers_.size());
  for (std::size_t i = 0; i < tiers_.size(); ++i) {
    const Tier& tier = tiers_[i];
    tier.activate();
    if (entry_.address() == 0) {
      timings_[i] = -1;
      continue;
    }
    if (!kernels.insert(entry_.address()).second && !tier.is_native) continue;
    columns.push_back(i);
    const auto run = [&](Index calls) {
      for (; calls > 0; --calls) {
        for (auto& [source, turns, next] : rotations_) {
          source->data = turns[next];
          if (++next == turns.size()) next = 0;
        }
        call();
      }
    };
    timers.emplace_back(bench::Contender{[&] { tier.activate(); }, run}, sample_seconds);
  }
  bench::interleave(timers, {.count = 15});
  for (std::size_t i = 0; i < columns.size(); ++i) {
    timings_[columns[i]] = 1e9 * bench::median(timers[i].times()) / std::max<Index>(elements, 1);
  }
}

}  // namespace lanewise::slots
