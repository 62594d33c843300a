#include "slots/operands.hpp"

#include <algorithm>
#include <cmath>

#include "reference/masks.hpp"

namespace lanewise::slots {
namespace {

using Form = MaskSource::Form;

/// Room for `n` elements. Blocks may have gaps between them, and run backwards.
Sink allocate_run(Trial& trial, std::string_view name, Index n, Index size, bool strided) {
  Random& random = trial.random();
  const Index step = strided ? size + random.pick<Index>({0, 1, size, 70}) : size;
  const Index last = std::max<Index>(n - 1, 0) * step;
  std::byte* const data = trial.memory().allocate(name, n > 0 ? last + size : 0);
  const bool backwards = strided && (step == size || random.chance(0.5));
  return backwards ? Sink{data + last, -step} : Sink{data, step};
}

Input repeated_source(Trial& trial, std::string_view name, Array values) {
  const Index size = values.type.size();
  if (size > 64 && trial.random().chance(0.5)) return {{values.type, values.shape}, {nullptr, 0}};
  const Array element =
      values.size() > 0 ? reference::front(values, 0, 1) : Array(values.type, {1});
  const Array copies = reference::broadcast(element, {is_lane_size(size) ? repeat_count : 1});
  return {reference::broadcast(element, values.shape), {place(trial, name, copies), 0}};
}

/// Stores the flags as `form` reads them. A set byte may have any value but 0.
const std::byte* store_flags(Trial& trial, std::string_view name, const Array& flags,
                             MaskSource form) {
  Random& random = trial.random();
  const Index n = flags.size();
  if (form.form == Form::bytes) {
    const Index highest = trial.is_timed() || random.chance(0.3) ? 1 : 255;
    Array bytes(DType::u8, {n});
    for (Index i = 0; i < n; ++i) {
      if (flags.is_set(i) != form.inverted) *bytes.at(i) = std::byte(random.between(1, highest));
    }
    return place(trial, name, bytes);
  }
  Array bytes(DType::u8, {(form.first_bit + n + 7) / 8});
  random.fill(bytes.bytes);
  reference::store_bits(form.inverted ? reference::invert(flags) : flags, bytes.bytes.data(),
                        form.first_bit, {1});
  return place(trial, name, bytes);
}

/// More masks than a branch predictor can learn, and few enough for the second-level cache. They
/// are shuffles of one, so that all need the same room.
std::vector<const std::byte*> shuffled_masks(Trial& trial, std::string_view name, Array flags,
                                             MaskSource form) {
  const Index n = flags.size();
  const Index bytes = std::max<Index>(form.form == Form::bits ? n / 8 : n, 512);
  std::vector<const std::byte*> masks(std::max<Index>((128 << 10) / bytes, 2));
  for (const std::byte*& mask : masks) {
    for (Index i = 1; i < n; ++i) std::swap(*flags.at(i), *flags.at(trial.random().between(0, i)));
    mask = store_flags(trial, name, flags, form);
  }
  return masks;
}

}  // namespace

Array draw_values(Trial& trial, Index n) {
  using enum test::Values;
  const test::Values kind = trial.is_timed() ? numbers : trial.random().pick({special, mixed});
  return test::random_array(trial.type(), {n}, kind, trial.random());
}

Array draw_reals(Trial& trial, DType dtype, Index n, double low, double high) {
  Array values(dtype, {n});
  for (Index i = 0; i < n; ++i) values.set_number(i, low + (high - low) * trial.random().unit());
  return values;
}

std::byte* place(Trial& trial, std::string_view name, const Array& values) {
  std::byte* const data = trial.memory().allocate(name, std::ssize(values.bytes));
  trial.memory().write(data, values.bytes.data(), std::ssize(values.bytes));
  return data;
}

Input draw_source(Trial& trial, std::string_view name, Array values) {
  const Index n = values.size();
  const Index size = values.type.size();
  const std::string_view form =
      is_lane_size(size) ? trial.choose(name, {"dense", "dense", "dense", "repeated"})
                         : trial.choose(name, {"dense", "dense", "dense", "repeated", "strided"});
  if (form == "repeated") return repeated_source(trial, name, std::move(values));
  if (form == "dense") return {values, {place(trial, name, values), size}};
  const Sink run = allocate_run(trial, name, n, size, true);
  for (Index i = 0; i < n; ++i) trial.memory().write(run.at(i), values.at(i), size);
  return {std::move(values), {run.data, run.stride}};
}

Sink draw_sink(Trial& trial, std::string_view name, Index n) {
  const Index size = trial.type().size();
  const bool strided =
      !is_lane_size(size) && trial.choose(name, {"dense", "dense", "dense", "strided"}) != "dense";
  return allocate_run(trial, name, n, size, strided);
}

void expect(Trial& trial, Sink out, const Array& values) {
  const Index n = values.size();
  const Index size = values.type.size();
  if (out.stride == size) return trial.memory().expect(out.data, values.bytes.data(), n * size);
  for (Index i = 0; i < n; ++i) trial.memory().expect(out.at(i), values.at(i), size);
}

bool MaskInput::is_writable_as(bool packed) const {
  return source.form == (packed ? Form::bits : Form::bytes) && source.first_bit == 0;
}

MaskSink MaskInput::sink() const {
  return {const_cast<std::byte*>(source.data), source.form == Form::bits};
}

Array draw_flags(Trial& trial, Index n) {
  Random& random = trial.random();
  std::optional<double> density = trial.options().density;
  if (!density && trial.is_timed()) density = 0.5;
  if (!density && random.chance(0.6)) return test::random_mask({n}, random);
  if (!density) {
    // Kernels change method at low densities, and at high ones.
    const double few = std::exp2(-1 - 8 * random.unit());
    density = random.chance(0.7) ? few : 1 - few;
  }
  Array flags(DType::boolean, {n});
  for (Index i = 0; i < n; ++i) flags.set_flag(i, random.chance(*density));
  return flags;
}

MaskInput draw_mask(Trial& trial, std::string_view name, Index n) {
  Random& random = trial.random();
  const std::string_view form = trial.choose(name, {"bytes", "bytes", "bytes", "bits", "bits",
                                                    "bits", "offset-bits", "offset-bits", "none"});
  const bool inverted = trial.sometimes("inverted");
  if (form == "none") {
    const Array clear(DType::boolean, {n});
    return {inverted ? reference::invert(clear) : clear,
            trial.keep({nullptr, Form::all_clear, 0, inverted})};
  }
  const auto first_bit =
      static_cast<std::uint8_t>(form == "offset-bits" ? random.between(1, 7) : 0);
  MaskSource& source =
      trial.keep({nullptr, form == "bytes" ? Form::bytes : Form::bits, first_bit, inverted});
  const Array flags = draw_flags(trial, n);
  if (trial.is_timed()) trial.rotate(source, shuffled_masks(trial, name, flags, source));
  source.data = store_flags(trial, name, flags, source);
  return {flags, source};
}

MaskSink draw_mask_sink(Trial& trial, Index n) {
  const bool packed = trial.choose("out", {"bytes", "bits"}) == "bits";
  return {trial.memory().allocate("out", packed ? (n + 7) / 8 : n), packed};
}

void expect(Trial& trial, MaskSink out, const Array& flags) {
  const Index n = flags.size();
  if (!out.packed) return trial.memory().expect(out.data, flags.bytes.data(), n);
  for (Index i = 0; i < n; ++i) trial.memory().expect_bit(out.data, i, flags.is_set(i));
}

}  // namespace lanewise::slots
