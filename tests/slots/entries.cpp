#include "slots/entries.hpp"

#include "slots/checks.hpp"

namespace lanewise::slots {
namespace {

/// Takes slots apart into their entries.
class EntryList {
 public:
  template <class Kernel, class Check>
  void add(const Entry& entry, Kernel* const& kernel, Check* check) {
    const auto add_one = [&](Entry one) {
      one.check = [&kernel, check](Trial& trial) { check(trial, kernel); };
      one.address = [&kernel] { return reinterpret_cast<std::uintptr_t>(kernel); };
      entries.push_back(std::move(one));
    };
    if constexpr (takes_patches<Kernel>) {
      // Their many layouts need more cases.
      for (const Index size : sizes()) add_one(of_size({entry.name, 2 * entry.cases}, size));
    } else {
      add_one(entry);
    }
  }

  template <class Kernel>
  void add(const Entry& entry, const BySize<Kernel>& slot, auto check) {
    const std::vector<Index> all = sizes();
    for (std::size_t i = 0; i < all.size(); ++i)
      add(of_size(entry, all[i]), slot.kernels[i], check);
  }

  template <class Inner>
  void add(const Entry& entry, const ByDType<Inner>& slot, auto check) {
    for (const DType dtype : reference::numeric_dtypes) {
      add(of_dtype(entry, dtype), slot[dtype], check);
    }
    // The other kernels take times for i64.
    if constexpr (std::is_same_v<Inner, CompareArrays*> || std::is_same_v<Inner, ByNan<Extremum>> ||
                  std::is_same_v<Inner, ByNan<MaskedExtremum>>) {
      add(of_dtype(entry, DType::time64), slot[DType::time64], check);
    }
  }

  template <class Inner>
  void add(const Entry& entry, const ByReal<Inner>& slot, auto check) {
    for (const DType real : {DType::f32, DType::f64}) add(of_dtype(entry, real), slot[real], check);
  }

  template <class Inner>
  void add(const Entry& entry, const ByFloat<Inner>& slot, auto check) {
    for (const DType dtype : reference::float_dtypes) {
      Entry one = of_dtype(entry, dtype);
      one.is_optional = one.type.size() == 2;
      if (one.is_optional) one.cases /= 2;
      add(one, slot[dtype], check);
    }
  }

  template <class Kernel>
  void add(const Entry& entry, const ByNan<Kernel>& slot, auto check) {
    for (const auto& [nan, name] : {std::pair{Nan::propagate, "/propagate"},
                                    {Nan::skip, "/skip"},
                                    {Nan::keep_first, "/keep_first"}}) {
      add({entry.name + name, entry.cases / 2, entry.type, nan},
          slot[static_cast<std::size_t>(nan)], check);
    }
  }

  std::vector<Entry> entries;

 private:
  /// Such a kernel picks its method by the size of an element, so each size gets an entry.
  template <class Kernel>
  static constexpr bool takes_patches = std::is_invocable_v<Kernel*, Patch, Patch, PatchShape> ||
                                        std::is_invocable_v<Kernel*, BandPatch>;

  static std::vector<Index> sizes() {
    std::vector<Index> all(kernel_sizes.begin(), kernel_sizes.end());
    all.push_back(0);
    return all;
  }

  static Entry of_size(const Entry& slot, Index size) {
    return {slot.name + '/' + (size == 0 ? "any" : std::to_string(size)), slot.cases, opaque(size)};
  }

  static Entry of_dtype(const Entry& slot, DType dtype) {
    return {slot.name + '/' + to_string(dtype), slot.cases / 2, dtype};
  }
};

}  // namespace

std::vector<Entry> all_entries() {
  EntryList list;
#define LANEWISE_SLOT(name, ...) list.add({#name}, active_table.name, check::name);
#include "kernels/slots.inc"
#undef LANEWISE_SLOT
  return std::move(list.entries);
}

}  // namespace lanewise::slots
