#include "lanewise/compare.hpp"
#include "ops/masks/keys.hpp"
#include "ops/masks/within.hpp"

namespace lanewise {

using namespace detail;

namespace {

/// A table of up to this size lies on the stack.
constexpr Index own_table_bytes = 24 << 10;

Index scratch_bytes_for(const Check& check, const Arg& values) {
  check.ordered(values);
  if (values->size > Index{1} << 32) check.fail_shape(values, {"at most 2^32 elements"});
  const Index bytes = buckets_for(values.array) * cache_line;
  return bytes <= own_table_bytes ? 0 : bytes + cache_line - 1;
}

/// The first cache line of the caller's scratch memory.
std::byte* checked_scratch(const Check& check, std::span<std::byte> scratch, Index needed,
                           std::initializer_list<Arg> others) {
  if (std::ssize(scratch) < needed) {
    check.fail("scratch", {"has ", scratch.size(), " bytes"}, {needed, " for so many values"});
  }
  const View used(scratch.first(needed));
  for (const Arg& other : others) check.apart({"scratch", used}, other);
  return scratch.data() + (cache_line - bytes_past_line(scratch.data())) % cache_line;
}

}  // namespace

std::int64_t is_in_scratch_bytes(const View& values) {
  return scratch_bytes_for(Check("is_in_scratch_bytes"), {"values", values});
}

void is_in(const View& x, const View& values, const MutableMask& out, const IsInOptions& options) {
  const Check check("is_in", options.execution);
  const Arg input("x", x);
  const Arg wanted("values", values);
  const Arg result("out", out);
  check.ordered(input);
  check.same_type(wanted, input);
  check.writable(result);
  check.feeds(input, result);
  check.apart(result, wanted);

  static constexpr bool set = true;
  const Mask within = options.within ? *options.within : Mask(View(&set, {}));
  alignas(cache_line) std::array<std::byte, own_table_bytes> own;
  const Index needed = scratch_bytes_for(check, wanted);
  std::byte* const room = needed == 0
                              ? own.data()
                              : checked_scratch(check, options.scratch, needed,
                                                {input, wanted, result, {"within", within}});

  const bool is_short = most_keys(wanted.array) * x.type().size() <= max_key_list_bytes;
  const Keys keys = is_short ? list_keys(wanted.array, room) : hash_keys(wanted.array, room);
  const auto& kernel =
      is_short || keys.size == 0 ? kernels().find_in_list : kernels().find_in_table;
  const auto test = [find = kernel[x.dtype()], keys](Index n, Source run, MaskSink words) {
    find(run, keys, n, words.data);
  };
  walk_within(check, within, result, options.execution, test, input.array);
}

}  // namespace lanewise
