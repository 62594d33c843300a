#include "python/call.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "base/access.hpp"
#include "python/helpers.hpp"
#include "python/hosts/numpy.hpp"
#include "python/hosts/torch_threads.hpp"
#include "python/scalars.hpp"

namespace lanewise::python {
namespace {

constexpr const char* any_array = "a NumPy array, a PyTorch tensor or another array";

const char* advise_array(nb::handle object) {
  return is_list(object) ? "; pass np.array(list)" : "";
}

bool is_float(const Element& element) { return element.type.dtype() > DType::u64; }

double bytes_of(const View& view) {
  return static_cast<double>(view.size()) * static_cast<double>(view.type().size());
}

Argument buffer_of(Argument bits) {
  if (!is_bitmap(bits.object)) refuse_type(bits.name, bits.object, {"Bits"});
  return {bits.name, nb::cast<const Bitmap&>(bits.object).array};
}

MutableBits locate(Argument bits, const Array& memory) {
  return read(bits,
              [&](nb::handle object) { return nb::cast<const Bitmap&>(object).locate(memory); });
}

[[noreturn, gnu::cold]] void refuse_dtype(const Typed& array, const std::string& needed,
                                          const std::string& advice) {
  refuse(array.name,
         {"has dtype ", array.element, ", but needs ", needed, advice.empty() ? "" : "; ", advice},
         {}, Error::Kind::dtype);
}

// The library would know the dtype only by its size.
void require_real(Argument argument, const Array& array, const char* needed) {
  if (array.element.is_real()) return;
  const Typed typed{argument.name, argument.object, array.element, false};
  refuse_dtype(typed, needed, advise_byte_order(typed));
}

// Real lengths end the search within a step or two.
bool is_matrix_of_flags(const View& view) {
  if (view.rank() != 2 || view.size() == 0 || view.dtype() > DType::u64) return false;
  const auto* const data = static_cast<const std::byte*>(view.data());
  const auto extent = [&](int axis) { return view.strides()[axis] == 0 ? 1 : view.shape()[axis]; };
  for (std::int64_t row = 0; row < extent(0); ++row) {
    for (std::int64_t column = 0; column < extent(1); ++column) {
      std::uint64_t value = 0;
      std::memcpy(&value, data + row * view.strides()[0] + column * view.strides()[1],
                  view.type().size());
      if (value > 1) return false;
    }
  }
  return true;
}

}  // namespace

WithoutGil::WithoutGil() noexcept {
  torch::share_threads();
  state_ = PyEval_SaveThread();
}

// An exiting interpreter ends a daemon thread that asks for the GIL by unwinding its stack, which
// would abort the process here. The thread waits for the exit instead, as in Python 3.14.
WithoutGil::~WithoutGil() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

View Call::data(Argument argument) {
  nb::handle object = array_for(argument);
  if (!object && numpy::is_scalar(argument.object)) object = converted(argument).object;
  if (!object && PyBytes_Check(argument.object.ptr())) object = adopted(argument);
  if (!object) {
    refuse_type(argument.name, argument.object, {any_array, advise_array(argument.object)});
  }
  const Array array = borrow({argument.name, object});
  share_dtype(argument, array);
  return array.view;
}

Operand Call::input(Argument argument) { return operand(argument, Use::input); }

Operand Call::input(Argument item, std::size_t index) {
  return item_operand(item, index, Use::input);
}

Operand read_bound(Call& call, Argument item, std::size_t index) {
  return call.item_operand(item, index, Call::Use::bound);
}

Operand Call::fill(Argument argument) {
  fill_ = argument.object;
  return operand(argument, Use::fill);
}

Operand Call::threshold(Argument argument) { return operand(argument, Use::threshold); }

Scalar Call::scalar_threshold(Argument argument) {
  const Operand value = threshold(argument);
  if (detail::Access::view(value) != nullptr) {
    refuse_type(argument.name, argument.object, {"a real number, or an array of rank 0"});
  }
  return detail::Access::scalar(value);
}

View Call::floats(Argument argument) {
  return borrow_small(argument, numpy::elements().f64.numpy_dtype, /*of_floats=*/true);
}

View Call::integers(Argument argument) {
  // NumPy infers the dtype, so that 1.5 is refused and not truncated. For [] it would infer f64.
  const bool is_empty = is_list(argument.object) && nb::len(argument.object) == 0;
  return borrow_small(argument, is_empty ? numpy::elements().i64.numpy_dtype : nullptr,
                      /*of_floats=*/false);
}

Operand Call::integer_operand(Argument argument) {
  if (const std::optional<Scalar> number = read(argument, to_scalar)) return *number;
  if (PyLong_Check(argument.object.ptr())) refuse(argument.name, {"overflows 64 bits"});
  const View view = integers(argument);
  return view.rank() == 0 ? Operand(scalar_at(view)) : view;
}

void Call::expect_lengths(const char* name, const Operand& lengths) const {
  const View* const view = detail::Access::view(lengths);
  if (view == nullptr || !is_matrix_of_flags(*view)) return;
  warn(name, "is 2-D and holds only 0 and 1, like an attention mask; its lengths are mask.sum(1)");
}

Mask Call::mask(Argument argument) {
  if (is_bitmap(argument.object)) return bits(argument);
  nb::handle object = argument.object;
  if (!is_array(object) || numpy::holds_objects(object)) object = mask_array_for(argument);
  const Array array = borrow({argument.name, object});
  require_real(argument, array, "bool or an integer dtype");
  if (!returns_tensors_) returns_tensors_ = array.is_tensor;
  return read(argument, [&](nb::handle) { return Mask(array.view); });
}

Bits Call::bits(Argument argument) {
  const Array memory = borrow(buffer_of(argument));
  if (!returns_tensors_) returns_tensors_ = memory.is_tensor;
  return locate(argument, memory);
}

MutableView Call::writable(Argument argument) { return borrow_writable(argument).view; }

MutableView Call::writable_data(Argument argument) {
  const Array array = borrow_writable(argument);
  share_dtype(argument, array, /*is_output=*/true);
  return array.view;
}

MutableBits Call::writable_bits(Argument argument) {
  return locate(argument, borrow_writable(buffer_of(argument)));
}

void Call::require_element(Argument dtype) {
  settle(read(dtype, to_element));
  if (torch::is_dtype(dtype.object)) returns_tensors_ = true;
  is_required_ = true;
}

Output<MutableView> Call::output(Argument out, const Shape& shape, const Element& element) {
  if (!out.object.is_none()) return {writable(out), nb::borrow(out.object)};
  nb::object array = numpy::empty(element.numpy_dtype, shape);
  return {target_at(numpy::data_of(array), shape, element), as_result(std::move(array), element)};
}

Output<MutableView> Call::output(Argument out, const Shape& shape) {
  if (out.object.is_none()) return output(out, shape, element());
  return {writable_data(out), nb::borrow(out.object)};
}

Output<MutableBits> Call::bits_output(Argument out, const Shape& shape) {
  if (!out.object.is_none()) return {writable_bits(out), nb::borrow(out.object)};
  const Element& u8 = numpy::elements().u8;
  const auto [bytes, array] = output(out, packed_shape(shape), u8);
  // The library does not write the bits that pad each row to whole bytes.
  if (shape.empty() || shape[shape.size() - 1] % 8 != 0) std::memset(bytes.data(), 0, bytes.size());
  Bitmap bitmap{array, array, shape};
  return {bitmap.locate({bytes, u8, false, true}), nb::cast(std::move(bitmap))};
}

Output<MutableMask> Call::mask_output(Argument out, const Shape& shape, bool packed) {
  if (packed || is_bitmap(out.object)) {
    auto [bits, object] = bits_output(out, shape);
    return {bits, std::move(object)};
  }
  Output<MutableView> bytes = output(out, shape, numpy::elements().boolean);
  return {read(out, [&](nb::handle) { return MutableMask(bytes.target); }),
          std::move(bytes.object)};
}

MutableView Call::target_at(void* data, const Shape& shape, const Element& element) {
  MutableView target(data, element.type, shape);
  bytes_ += bytes_of(target);
  return target;
}

nb::object Call::as_result(nb::object array, const Element& element) const {
  return returns_tensors_.value_or(false) ? torch::from_numpy(array, element) : std::move(array);
}

Operand Call::item_operand(Argument item, std::size_t index, Use use) {
  item_ = static_cast<std::int64_t>(index);
  Operand result = detail::converting({item.name, index}, [&] { return operand(item, use); });
  item_ = -1;
  return result;
}

Operand Call::operand(Argument argument, Use use) {
  if (PyByteArray_CheckExact(argument.object.ptr())) {
    if (!element_) settle_among_peers();
    if (!element().is_real()) return scalar_operand(argument, use);
  }
  const nb::handle object = array_for(argument);
  if (!object) return scalar_operand(argument, use);
  if (numpy::has_masked_entries(object)) {
    const View view = read(argument, [&](nb::handle) { return numpy::borrow(object).view; });
    if (view.rank() == 0 || (use == Use::fill && view.size() == 1)) {
      refuse_masked(argument.name);
    }
  }
  const Array array = borrow({argument.name, object});
  if (array.view.rank() == 0) {
    if (!element_) settle_among_peers();
    if (use == Use::threshold || !is_same(array.element, element())) {
      return unboxed_operand({argument.name, object}, array, use);
    }
  }
  share_dtype(argument, array);
  return array.view;
}

Operand Call::unboxed_operand(Argument argument, const Array& array, Use use) {
  if (array.is_tensor && !first_ && torch::has_dtype(element())) returns_tensors_ = true;
  if (array.element.is_real() && element().is_real()) return scalar_at(array.view);
  return scalar_operand({argument.name, keep(read(argument, values_of))}, use);
}

Operand Call::scalar_operand(Argument argument, Use use) {
  if (!element_) settle_among_peers();
  const Element& type = element();
  const nb::handle value = argument.object;
  if (type.is_real()) {
    if (const std::optional<Scalar> number = read(argument, to_scalar)) return *number;
    const nb::object rare = read(argument, [&](nb::handle) { return rare_number(value, type); });
    if (!rare)
      refuse_type(argument.name, value, {"an array or a real number", advise_array(value)});
    return read({argument.name, rare}, to_scalar).value();
  }
  if (use == Use::threshold || use == Use::bound) {
    if (type.type.dtype() == DType::opaque) return 0;  // The library refuses the array.
    if (const auto ticks = numpy::ticks_of(value, type.numpy_dtype)) return *ticks;
    return read(argument, [&](nb::handle) {
      const nb::object ticks =
          helpers::scalars("ticks", value, type.numpy_dtype, use == Use::bound);
      if (use == Use::bound && std::isinf(nb::cast<double>(ticks))) distant_times_.push_back(item_);
      return to_scalar(ticks).value();
    });
  }
  if (PyLong_CheckExact(value.ptr()) && !nb::bool_(value)) return 0;
  return read(argument, [&](nb::handle) {
    const View view = numpy::borrow(keep(stored_as(value, type))).view;
    // The stand-in for a dtype of PyTorch's is an integer to NumPy.
    return View(view.data(), type.type, view.shape(), view.strides());
  });
}

void Call::settle_among_peers() {
  std::vector<nb::handle> adopted_peers;
  bool has_bytearray = false;
  for (std::size_t i = 0; i < peers_.size(); ++i) {
    // Beside strings it is one value, so the other peers go first.
    if (PyByteArray_CheckExact(peers_[i].ptr())) {
      has_bytearray = true;
      continue;
    }
    try {
      const nb::handle array = array_for({nullptr, peers_[i]});
      if (array && rank_of(array) > 0) return settle(element_of(array));
      if (!array || array.is(peers_[i])) continue;
      if (adopted_peers.empty()) adopted_peers.assign(peers_.begin(), peers_.end());
      adopted_peers[i] = array;
    } catch (const detail::Fault&) {  // NOLINT(bugprone-empty-catch)
      // The argument is refused again, and by name, when its turn comes.
    }
  }
  if (has_bytearray) return settle(numpy::elements().u8);
  // Any other `out` is refused later.
  if (is_array(peers_out_)) return settle(element_of(peers_out_));
  settle(element_of_scalars(adopted_peers.empty() ? peers_ : adopted_peers));
}

void Call::settle(const Element& element) {
  element_ = element;
  if (element.torch_dtype) {
    returns_tensors_ = true;
  } else if (!element.is_real() || element.type == DType::bf16) {
    returns_tensors_ = false;
  }
}

nb::handle Call::array_for(Argument argument) {
  const nb::handle object = argument.object;
  if (PyFloat_CheckExact(object.ptr()) || PyLong_CheckExact(object.ptr())) return {};
  if (is_array(object)) return object;
  if (is_atom(object) || is_list(object) || object.is_none()) return {};
  return adopted(argument);
}

nb::handle Call::mask_array_for(Argument argument) {
  const nb::handle object = argument.object;
  if (is_list(object)) {
    read(argument, [](nb::handle list) { require_plain_items(list, /*is_mask=*/true); });
    return keep(read(argument, numpy::as_bools));
  }
  if (numpy::is_scalar(object) || PyLong_Check(object.ptr())) return converted(argument).object;
  if (PyBytes_Check(object.ptr())) {
    refuse_type(argument.name, object,
                {"Bits(bytes, shape) for a bit an entry, or memoryview(bytes) for a byte"});
  }
  const nb::handle array = adopted(argument, /*is_mask=*/true);
  if (!array) refuse_type(argument.name, object, {"Bits, an array or a list"});
  return array;
}

nb::handle Call::adopted(Argument argument, bool is_mask) {
  // A scalar that comes first looks ahead to its peer, whose conversion may be a copy.
  if (!is_mask && argument.object.is(last_adopted_.first)) return last_adopted_.second;
  nb::object array = read(argument, [&](nb::handle object) { return adopt(object, is_mask); });
  if (!array) return {};
  if (!is_mask) last_adopted_ = {argument.object, array};
  return keep(std::move(array));
}

Array Call::borrow(Argument argument) {
  Array array = read(argument, [&](nb::handle object) {
    if (numpy::is_array(object)) {
      if (numpy::has_masked_entries(object)) {
        warn(argument.name, "has masked entries, whose mask is ignored; use its filled(value)");
      }
      return numpy::borrow(object);
    }
    if (!torch::is_tensor(object)) {
      refuse_type(unnamed, object, {"a NumPy array or a PyTorch tensor"});
    }
    if (!torch_mode_) torch_mode_ = torch::check_mode();
    return torch::borrow(object, *torch_mode_);
  });
  bytes_ += bytes_of(array.view);
  return array;
}

Array Call::borrow_writable(Argument argument) {
  Array array = borrow(argument);
  if (!array.is_writable) refuse(argument.name, {"is read-only"}, {"to be writable"});
  wording_.has_out |= std::string_view(argument.name) == "out";
  if (array.is_tensor && torch::has_version(argument.object)) {
    written_tensors_.push_back(argument.object);
  }
  return array;
}

View Call::borrow_small(Argument argument, nb::handle list_dtype, bool of_floats) {
  const nb::handle given = argument.object;
  nb::handle object = array_for(argument);
  if (!object && is_list(given)) {
    read(argument, [](nb::handle list) { require_plain_items(list, /*is_mask=*/false); });
    object = converted(argument, list_dtype).object;
  }
  if (!object && PyLong_Check(given.ptr())) object = converted(argument, list_dtype).object;
  if (!object && numpy::is_scalar(given)) object = converted(argument).object;
  if (!object && PyBytes_Check(given.ptr())) object = adopted(argument);
  if (!object) refuse_type(argument.name, given, {"an array or a list"});
  if (numpy::has_masked_entries(object) && rank_of(object) == 0) refuse_masked(argument.name);
  const Array array = borrow({argument.name, object});
  require_real(argument, array, of_floats ? "a float dtype" : "an integer dtype");
  if (is_float(array.element) != of_floats && !wrong_kind_) {
    wrong_kind_ = {argument.name, given, array.element, false};
  }
  return array.view;
}

Argument Call::converted(Argument argument, nb::handle dtype) {
  const auto convert = [&](nb::handle object) { return numpy::as_array(object, dtype); };
  return {argument.name, keep(read(argument, convert))};
}

void Call::share_dtype(Argument argument, const Array& array, bool is_output) {
  const auto typed = [&] {
    return Typed{{argument.name, item_}, argument.object, array.element, is_output};
  };
  if (!element_ || is_same(array.element, *element_)) {
    if (is_output) return;
    if (first_) {
      // Advice on the byte order has to name both arrays.
      const bool is_swapped = !element_->is_real() && numpy::is_byte_swapped(element_->numpy_dtype);
      if (is_swapped && !misfit_) misfit_ = typed();
      return;
    }
    first_ = typed();
    element_ = array.element;
    returns_tensors_ = array.is_tensor;
    return;
  }
  // Any other mismatch is the library's to refuse.
  const bool is_hidden = is_required_ || (!array.element.is_real() && !element_->is_real());
  if (!misfit_ || is_hidden) misfit_ = typed();
  if (is_hidden) refuse_dtype(*misfit_, to_string(*element_), advice());
}

std::string Call::advice() const {
  if (!misfit_) return first_ ? advise_byte_order(*first_) : "";
  if (first_ && !is_required_ && !misfit_->object.is(fill_)) return advise_casts(*first_, *misfit_);
  return misfit_->is_output ? "" : advise_cast(*misfit_, element());
}

nb::handle Call::keep(nb::object temporary) {
  if (!first_temporary_) return first_temporary_ = std::move(temporary);
  return temporaries_.emplace_back(std::move(temporary));
}

void Call::warn(const char* argument, const char* what) const {
  const std::string name = detail::Wording().argument({argument, item_});
  if (PyErr_WarnFormat(warning_category.ptr(), 1, "%s: %s %s", function_, name.c_str(), what) < 0) {
    throw nb::python_error();
  }
}

void Call::raise(detail::Fault fault) {
  if (element_) wording_.elements.push_back(*element_);
  if (misfit_) wording_.elements.push_back(misfit_->element);
  if (fault.kind == Error::Kind::dtype && fault.call != nullptr && wording_.is_about_data(fault)) {
    fault.advice = advice();
  }
  if (fault.kind == Error::Kind::dtype && wrong_kind_ && fault.argument.text != nullptr &&
      std::string_view(fault.argument.text) == wrong_kind_->name.text) {
    const numpy::Elements& to = numpy::elements();
    fault.advice = advise_cast(*wrong_kind_, is_float(wrong_kind_->element) ? to.i64 : to.f64);
  }
  // The library saw an infinity in place of a time that lies beyond the range.
  if (std::ranges::count(distant_times_, fault.argument.index) > 0 &&
      fault.argument.text == std::string_view("inputs")) {
    fault.got = {std::string("is a time that "), element().type,
                 std::string(" cannot hold, and could be the result")};
  }
  python::raise(fault.kind == Error::Kind::value ? PyExc_ValueError : PyExc_TypeError, function_,
                wording_.reason(fault));
}

}  // namespace lanewise::python
