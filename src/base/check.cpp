#include "base/check.hpp"

#include <cstdlib>

#include "base/strides.hpp"

namespace lanewise::detail {

void Check::fail(Parts sentence) const { fail(unnamed, sentence); }

void Check::fail(Name argument, Parts got, Parts needed) const {
  refuse(argument, got, needed, Error::Kind::value, call_);
}

void Check::fail_value(Name argument, Part value, Parts needed) const {
  fail(argument, {"is ", value}, needed);
}

void Check::fail_dtype(const Arg& arg, Parts needed) const {
  refuse(arg.name, {"has dtype ", arg->type}, needed, Error::Kind::dtype, call_);
}

void Check::fail_shape(const Arg& arg, Parts needed) const {
  fail(arg.name, {"has shape ", arg->shape}, needed);
}

void Check::fail_other_type(const Arg& arg, const Arg& model) const {
  fail_dtype(arg, {"that of ", model.name, ", ", model->type});
}

void Check::fail_other_shape(const Arg& arg, const Arg& model) const {
  fail_shape(arg, {"that of ", model.name, ", ", model->shape});
}

void Check::fail_overlap(const Arg& out, const Arg& other, const char* alternative) const {
  fail(out.name, {"overlaps ", other.name}, {"to be memory of its own", alternative});
}

void Check::fail_axis(Name name, Index axis, int rank) const {
  if (rank == 0) fail(name, {"is ", axis, ", but an array of rank 0 has no axes"});
  fail_value(name, axis, {"to be from ", -rank, " to ", rank - 1, " at rank ", rank});
}

unsigned Check::distinct_axes(const Axes& axes, int rank) const {
  unsigned seen = 0;
  for (int i = 0; i < axes.size(); ++i) {
    const int named = axis({"axes", i}, axes[i], rank);
    if ((seen >> named & 1) != 0) {
      fail("axes", {axes, " name axis ", named, " twice, but need to be distinct"});
    }
    seen |= 1U << named;
  }
  return seen;
}

void Check::broadcasts_unequal(const Arg& arg, const Arg& to, const char* option) const {
  const int added = to->shape.size() - arg->shape.size();
  bool fits = added >= 0;
  for (int i = 0; fits && i < arg->shape.size(); ++i) {
    fits = arg->shape[i] == 1 || arg->shape[i] == to->shape[i + added];
  }
  if (fits) return;
  if (option == nullptr) fail_shape(arg, {"to broadcast to that of ", to.name, ", ", to->shape});
  fail_shape(arg, {"to broadcast to that of ", to.name, ", ", to->shape,
                   "; to select along an axis, give the option ", Name(option)});
}

void Check::writable_strided(const Arg& out) const {
  const AxisOrder order = widest_stride_first(out->strides);
  Index span = out->type.size();
  for (int i = out->shape.size() - 1; i >= 0; --i) {
    const Index extent = out->shape[order[i]];
    if (extent == 1) continue;
    const Index stride = std::abs(out->strides[order[i]]);
    if (stride < span) {
      fail(out.name,
           {"overlaps itself, with shape ", out->shape, " and strides ", out->strides,
            ", but each stride of an output needs to cover the span of the smaller ones"});
    }
    span += stride * (extent - 1);
  }
}

bool Check::same_view(const Geometry& a, const Geometry& b) {
  if (a.data != b.data || a.first_bit != b.first_bit || a.packed != b.packed ||
      a.high_bit_first != b.high_bit_first || a.type.size() != b.type.size() || a.size != b.size) {
    return false;
  }
  if (a.contiguous && b.contiguous) return true;
  if (a.shape != b.shape) return false;
  for (int i = 0; i < a.shape.size(); ++i) {
    if (a.shape[i] > 1 && a.strides[i] != b.strides[i]) return false;
  }
  return true;
}

}  // namespace lanewise::detail
