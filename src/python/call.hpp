#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "python/array.hpp"
#include "python/bitmap.hpp"
#include "python/convert.hpp"
#include "python/dtypes.hpp"
#include "python/hosts/torch.hpp"
#include "python/wording.hpp"

namespace lanewise::python {

/// `LanewiseWarning`, which the module makes as it loads.
inline nb::handle warning_category;

/// Where the library is to write, and the object that Python then gets.
template <class Target>
struct Output {
  Target target;
  nb::object object;
};

/// Lets go of the GIL while it lives, for a call that is large enough to take threads.
class WithoutGil {
 public:
  WithoutGil() noexcept;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_;
};

/// One call from Python: it borrows the arguments, makes the results and runs the library.
///
/// The data arrays of a call share one dtype. New results have it, and are the kind of array that
/// the first of them is. Failing that, they are the kind of the first mask.
class Call {
 public:
  explicit Call(const char* function) noexcept : function_(function) {}

  /// An array of any library.
  View data(Argument argument);

  // An array, or a scalar of any kind, which is converted for the dtype of the call. So read `data`
  // first, or call `take_dtype_from`.
  Operand input(Argument argument);
  /// The same, for one item of a list of inputs.
  Operand input(Argument item, std::size_t index);
  /// The same, where the library takes only one value to write.
  Operand fill(Argument argument);
  /// The same, to compare with. A scalar need not be a value of the dtype.
  Operand threshold(Argument argument);
  Scalar scalar_threshold(Argument argument);

  /// An array or a list.
  View floats(Argument argument);
  /// An array or a list, such as lengths or labels.
  View integers(Argument argument);
  /// The same, or a single integer.
  Operand integer_operand(Argument argument);
  /// An array, a list or `Bits`.
  Mask mask(Argument argument);
  Bits bits(Argument argument);

  /// An output that has a dtype of its own.
  MutableView writable(Argument argument);
  /// An output that has the dtype of the data.
  MutableView writable_data(Argument argument);
  MutableBits writable_bits(Argument argument);

  /// One of the above, for an argument that may be None.
  template <class Value>
  std::optional<Value> optional(Value (Call::*convert)(Argument), Argument argument) {
    if (argument.object.is_none()) return std::nullopt;
    return (this->*convert)(argument);
  }

  /// Warns if these lengths look like an attention mask.
  void expect_lengths(const char* name, const Operand& lengths) const;

  /// The dtype of the data, once an argument has settled it.
  const Element& element() const { return element_.value(); }
  /// For a call whose inputs may all be scalars. Its dtype is that of the first of `inputs` to have
  /// an axis, or else of `out`, or else the one that NumPy gives the scalars. Keeps the span.
  void take_dtype_from(std::span<const nb::handle> inputs, nb::handle out) noexcept {
    peers_ = inputs;
    peers_out_ = out;
  }
  /// Settles the dtype by an option such as `dtype=`, before any input is read.
  void require_element(Argument dtype);

  // Each of these is `out`, or a new result of `shape` if that is None.
  Output<MutableView> output(Argument out, const Shape& shape, const Element& element);
  Output<MutableView> output(Argument out, const Shape& shape);
  Output<MutableBits> bits_output(Argument out, const Shape& shape);
  Output<MutableMask> mask_output(Argument out, const Shape& shape, bool packed);

  /// A view of the memory for a new result.
  MutableView target_at(void* data, const Shape& shape, const Element& element);
  /// A new NumPy array of `element`, as the kind of array that the call returns.
  nb::object as_result(nb::object array, const Element& element) const;

  /// Runs `work`, which may touch no Python object: on large arguments it does not hold the GIL.
  template <class Work>
  void run(Work work) const {
    std::optional<WithoutGil> unlocked;
    if (bytes_ >= release_gil_bytes) unlocked.emplace();
    work();
    unlocked.reset();
    for (const nb::handle tensor : written_tensors_) torch::mark_written(tensor);
  }

  /// Runs `work`, which fills `result`, and returns the object for Python.
  template <class Target, class Work>
  nb::object run(const Output<Target>& result, Work work) const {
    run(work);
    return result.object;
  }

  /// Has errors say `python` for the argument that the library calls `library`. A call has two
  /// of these at most.
  void rename(const char* library, const char* python) noexcept {
    wording_.aliases[wording_.aliases[0].library == nullptr ? 0 : 1] = {library, python};
  }
  /// Keeps an object alive for as long as the call, or its error, needs it.
  nb::handle keep(nb::object temporary);
  /// Raises `fault` as a `TypeError` or a `ValueError`, in Python's names.
  [[noreturn, gnu::cold]] void raise(detail::Fault fault);

 private:
  // Smaller calls take a few microseconds, and waiting to get the GIL back can take far longer.
  static constexpr double release_gil_bytes = 128 << 10;

  enum class Use { input, bound, fill, threshold };

  friend Operand read_bound(Call& call, Argument item, std::size_t index);

  Operand item_operand(Argument item, std::size_t index, Use use);
  Operand operand(Argument argument, Use use);
  Operand unboxed_operand(Argument argument, const Array& array, Use use);
  Operand scalar_operand(Argument argument, Use use);

  // Each returns a NumPy array or a tensor that lasts as long as the call, or null if there is
  // none.
  nb::handle array_for(Argument argument);
  nb::handle mask_array_for(Argument argument);
  nb::handle adopted(Argument argument, bool is_mask = false);
  Argument converted(Argument argument, nb::handle dtype = {});

  Array borrow(Argument argument);
  Array borrow_writable(Argument argument);
  View borrow_small(Argument argument, nb::handle list_dtype, bool of_floats);

  void settle_among_peers();
  void settle(const Element& element);
  void share_dtype(Argument argument, const Array& array, bool is_output = false);

  [[gnu::cold]] std::string advice() const;
  [[gnu::cold]] void warn(const char* argument, const char* what) const;

  const char* function_;
  PythonWording wording_;
  std::optional<Element> element_;
  bool is_required_ = false;
  std::int64_t item_ = -1;  // the index of the input that is being read, if it is in a list
  std::optional<bool> returns_tensors_;
  std::optional<torch::Mode> torch_mode_;
  // The first data array of the call's dtype, and the first of any other.
  std::optional<Typed> first_, misfit_;
  // The first of the arrays that hold floats in place of integers, or the reverse.
  std::optional<Typed> wrong_kind_;
  nb::handle fill_;
  // The indices of the inputs that are times beyond the range of the dtype.
  std::vector<std::int64_t> distant_times_;
  std::span<const nb::handle> peers_;
  nb::handle peers_out_;
  std::pair<nb::handle, nb::handle> last_adopted_;
  double bytes_ = 0;
  nb::object first_temporary_;  // Most calls need no more, and stay off the heap.
  std::vector<nb::object> temporaries_;
  std::vector<nb::handle> written_tensors_;
};

/// `call.input(item, index)` for a minimum or a maximum. A time is read as a threshold is, so it
/// may lie beyond the range of the dtype, and a number is no date.
Operand read_bound(Call& call, Argument item, std::size_t index);

}  // namespace lanewise::python
