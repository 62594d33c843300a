#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "lanewise/mask.hpp"
#include "lanewise/view.hpp"
#include "support/guarded_buffer.hpp"
#include "support/random.hpp"

namespace lanewise::test {

/// How an array departs from the contiguous. Which axes each one touches is random.
struct Layout {
  bool pitched = false;
  bool stepped = false;
  bool transposed = false;
  bool reversed = false;
  /// Strides of 0, so only for inputs.
  bool broadcast = false;
};

/// Any mix but `broadcast`.
Layout random_layout(Random& random);

enum class Packing { elements, bits };

/// An array laid out amid noise. It starts or ends against a guard page, or lies misaligned near
/// one, at times within its elements too. As bits, it has a random bit offset and either bit order.
class Placed {
 public:
  Placed(const Array& values, const Layout& layout, Random& random,
         Packing packing = Packing::elements);

  MutableView view() const;
  MutableBits bits() const;
  /// `view()` or `bits()`, whichever this is.
  MutableMask mask() const;

  /// What it held at first. A broadcast layout keeps only some of the values that it was given.
  const Array& values() const { return values_; }
  /// What it holds now.
  Array read() const;

  /// Empty if it holds `expected`, bit for bit, and the noise around and between is as it was.
  std::string difference(const Array& expected) const;
  std::string describe() const;

 private:
  /// In bytes, or for `Packing::bits` `strides` and `first` are in bits.
  struct Plan {
    Strides strides;
    std::int64_t data;   // the pointer that the library gets, from the start of the buffer
    std::int64_t first;  // the bit offset
    std::int64_t size;
    Edge guarded;
    bool high_bit_first = false;
  };

  static Plan plan(const Array& values, const Layout& layout, Random& random, Packing packing);
  void write(const Array& values, std::byte* buffer) const;

  Packing packing_;
  Plan plan_;
  GuardedBuffer buffer_;
  Array values_;
  std::vector<std::byte> initial_;
};

/// Empty if the two have one shape and the same bits; else the first place where they differ.
std::string difference(const Array& actual, const Array& expected);

}  // namespace lanewise::test
