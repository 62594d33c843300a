#include <cstring>
#include <set>

#include "slots/checks.hpp"
#include "slots/operands.hpp"

namespace lanewise::slots {
namespace {

using KeySet = std::set<std::uint64_t>;

std::uint64_t pattern_of(const Array& values, Index i) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, values.at(i), values.type.size());
  return bits;
}

/// Up to `count` of them, many of which are elements of `x`.
KeySet draw_keys(Trial& trial, const Array& x, Index count) {
  const Array others = draw_values(trial, count);
  KeySet keys;
  for (Index i = 0; i < count; ++i) {
    const bool occurs = x.size() > 0 && trial.random().chance(0.5);
    keys.insert(occurs ? pattern_of(x, trial.random().between(0, x.size() - 1))
                       : pattern_of(others, i));
  }
  return keys;
}

void check_found(Trial& trial, FindKeys* const& kernel, const Input& x, const KeySet& wanted,
                 Keys keys) {
  const Index n = x.values.size();
  const Index room = (n + 63) / 64 * 8;
  std::byte* const out = trial.memory().allocate("out", room);
  for (Index i = 0; i < n; ++i)
    trial.memory().expect_bit(out, i, wanted.contains(pattern_of(x.values, i)));
  trial.memory().allow_bits(out, n, 8 * room);
  trial.run(n, [&] { kernel(x.source, keys, n, out); });
}

}  // namespace

void check::find_in_list(Trial& trial, active::find_in_list kernel) {
  const Input x = draw_source(trial, "x", draw_values(trial, trial.length()));
  const KeySet wanted =
      draw_keys(trial, x.values, trial.choose("keys", 4, trial.random().between(0, 9)));
  Array list(trial.type(), {wanted.size()});
  for (Index i = 0; const std::uint64_t key : wanted)
    std::memcpy(list.at(i++), &key, list.type.size());
  check_found(trial, kernel, x, wanted, {place(trial, "keys", list), list.size(), 0});
}

void check::find_in_table(Trial& trial, active::find_in_table kernel) {
  const Input x = draw_source(trial, "x", draw_values(trial, trial.length()));
  const KeySet wanted = draw_keys(
      trial, x.values, trial.choose_positive("keys", 1000, trial.random().between(1, 300)));
  // A table that is all but full has long chains, which wrap around its end.
  const Index places = cache_line / trial.type().size();
  const Index buckets =
      std::ssize(wanted) * trial.choose_positive("room", 3, trial.random().between(1, 3)) / places +
      1;
  Keys keys{nullptr, buckets, *wanted.begin()};
  Array table(trial.type(), {buckets * places});
  for (Index i = 0; i < table.size(); ++i)
    std::memcpy(table.at(i), &keys.filler, table.type.size());
  std::vector<Index> taken(buckets);
  for (const std::uint64_t key : wanted) {
    Index bucket = keys.bucket_of(key);
    while (taken[bucket] == places) bucket = keys.next(bucket);
    if (key != keys.filler)
      std::memcpy(table.at(bucket * places + taken[bucket]++), &key, table.type.size());
  }
  keys.data = place(trial, "keys", table);
  check_found(trial, kernel, x, wanted, keys);
}

}  // namespace lanewise::slots
