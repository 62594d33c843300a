#include "cases/cases.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace lanewise::bench {

Workload Case::workload(Inputs& inputs, DType dtype, Index elements, const Density& density) const {
  Workload work{&inputs, dtype, elements, row, mask.value_or(DType::u8), density};
  build(work);
  return work;
}

// The seed is fixed, so that a working set has the same number of elements in every run.
double Case::bytes_per_element(DType dtype) const {
  Inputs inputs;
  const Workload probe = workload(inputs, dtype, std::max(64 * kib, 8 * row));
  return static_cast<double>(probe.bytes) / static_cast<double>(probe.elements);
}

bool Case::is_among(std::initializer_list<std::string_view> names) const {
  return std::find(names.begin(), names.end(), name) != names.end();
}

const std::vector<Case>& all_cases() {
  static const std::vector<Case> cases = [] {
    std::vector<Case> all;
    const auto add = [&](std::string_view family, const std::vector<Case>& members) {
      for (const Case& one : members) all.emplace_back(one).family = family;
    };
    add("masks", mask_cases());
    add("minmax", minmax_cases());
    add("select", select_cases());
    add("pixels", pixel_cases());
    add("layouts", layout_cases());
    add("reverse", reverse_cases());
    add("sequence_masks", sequence_mask_cases());
    add("losses", loss_cases());
    add("take", take_cases());
    add("tables", table_cases());
    add("tokens", token_cases());
    return all;
  }();
  return cases;
}

const Case& case_named(std::string_view name) {
  for (const Case& one : all_cases()) {
    if (one.name == name) return one;
  }
  throw std::invalid_argument("no case is named " + std::string(name));
}

}  // namespace lanewise::bench
