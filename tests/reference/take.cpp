#include "reference/take.hpp"

namespace lanewise::reference {

Array take(const Array& x, const Array& indices, int axis) {
  Shape shape;
  for (int i = 0; i < axis; ++i) shape.push_back(x.shape[i]);
  for (const std::int64_t extent : indices.shape) shape.push_back(extent);
  for (int i = axis + 1; i < x.shape.size(); ++i) shape.push_back(x.shape[i]);

  Array out(x.type, shape);
  const std::int64_t slice = product(x.shape, axis + 1);
  const std::int64_t count = indices.size();
  for (std::int64_t i = 0, n = out.size(); i < n; ++i) {
    const auto index = static_cast<std::int64_t>(indices.number(i / slice % count));
    out.copy(i, x, (i / slice / count * x.shape[axis] + index) * slice + i % slice);
  }
  return out;
}

Array take(Array x, const Array& indices) {
  x.shape = {x.size()};
  return take(x, indices, 0);
}

Strings take(const Strings& x, const Array& indices) {
  Strings out{{x.offsets.type, {indices.size() + 1}}, {x.bytes.type, {0}}};
  std::vector<std::byte>& bytes = out.bytes.bytes;
  for (std::int64_t k = 0, n = indices.size(); k < n; ++k) {
    const auto i = static_cast<std::int64_t>(indices.number(k));
    bytes.insert(bytes.end(), x.bytes.at(x.offset(i)), x.bytes.at(x.offset(i + 1)));
    out.offsets.set_number(k + 1, std::ssize(bytes));
  }
  out.bytes.shape = {bytes.size()};
  return out;
}

}  // namespace lanewise::reference
