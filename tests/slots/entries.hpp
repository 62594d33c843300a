#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "lanewise/dtype.hpp"
#include "lanewise/minmax.hpp"

namespace lanewise::slots {

class Trial;

/// One kernel of a slot, such as "minimum/f32/skip".
struct Entry {
  std::string name;
  int cases = 300;
  /// Of its elements. An opaque type of size 0 stands for blocks of any size.
  ElementType type = DType::u8;
  Nan nan = Nan::propagate;
  /// Whether a tier may lack this kernel.
  bool is_optional = false;
  std::function<void(Trial&)> check{};
  /// The address of the active tier's kernel.
  std::function<std::uintptr_t()> address{};
};

/// In the order of slots.inc.
std::vector<Entry> all_entries();

}  // namespace lanewise::slots
