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

const std::vector<Case>& all_cases() {
  static const std::vector<Case> cases = [] {
    std::vector<Case> all;
    for (const auto family :
         {mask_cases, minmax_cases, select_cases, reverse_cases, sequence_mask_cases, loss_cases}) {
      for (const Case& one : family()) all.push_back(one);
    }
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
