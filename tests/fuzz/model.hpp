#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "fuzz/arguments.hpp"

namespace lanewise::fuzz {

/// A broken promise.
struct Finding {
  std::string what;
};

/// For what the library should have checked: a model runs only on calls that it accepted.
void require(bool legal, const char* rule);

bool holds_integers(const lw_view& view);
Scalar scalar_of(const lw_value& value);
/// An integer option.
std::int64_t integer_or(const lw_value& value, std::int64_t fallback);
/// The axis counted from the start.
int resolve(std::int64_t axis, int rank);
/// Broadcasts, and requires that to be possible.
Array spread(const Array& x, const Shape& shape);
/// The same from axis 0: [B] on [B, H] varies along B.
Array spread_leading(Array x, const Shape& shape);

/// Works out from a call's arguments what it should write, and then checks that it did.
class Model {
 public:
  Array read(const lw_view* view);
  /// As bool.
  Array read(const lw_mask* mask);
  /// A scalar or an array of the dtype of `like`, in its shape.
  Array read(const lw_value& operand, const lw_view* like);
  Array read(const lw_view* view, const lw_view* like) { return read(lw_array(view), like); }
  /// A scalar or a one-element view, with rank 0.
  Array read_fill(const lw_value& fill, ElementType type);
  Array read_indices(const lw_view* view);

  /// Judges what an output holds after the call.
  using Accept = std::function<bool(const Array& actual)>;

  void expect(const Slot& out, Accept accept);
  void expect(const lw_view* out, const Array& expected);
  void expect(const lw_mask* out, const Array& expected);
  /// For compress: the rest of `out` along `axis` is unspecified, and `count` gets the length.
  void expect_front(const lw_view* out, const Array& expected, int axis, const std::int64_t* count);

  template <class T, class Check>
  void expect_result(const T* result, Check check) {
    const lw_view bytes{result, LW_OPAQUE, 0, {}, {}, false, sizeof(T)};
    expect(slot_of(bytes), [=](const Array&) { return check(*result); });
  }
  void expect_count(const std::int64_t* count, std::int64_t expected);

  /// Lets an output that is contiguous and starts with `x`, contiguous too, overlap it.
  void allow_packing(const Slot& x, const Slot& out);

  /// Checks the outputs, and puts back what they held before the call.
  void verify_and_undo() const;

 private:
  struct Output {
    Slot slot;
    Array before;
    Accept accept;
  };

  std::vector<Slot> inputs_;
  std::vector<Output> outputs_;
};

/// Makes `call` on every tier. It must be refused with all memory untouched, or else write what
/// `describe` expects and nothing more. A call that is legal by construction must not be refused.
void check(Arguments& arguments, const std::function<lw_status()>& call,
           const std::function<void(Model&)>& describe);

}  // namespace lanewise::fuzz
