#pragma once

#include "lanewise/mask.hpp"
#include "lanewise/minmax.hpp"
#include "lanewise/operand.hpp"
#include "lanewise/view.hpp"

namespace lanewise::detail {

struct Access {
  static const Geometry& geometry(const View& view) { return view.geometry_; }
  static const Geometry& geometry(const Mask& mask) { return mask.geometry_; }

  /// Null for a scalar.
  static const View* view(const Operand& operand) {
    return operand.is_scalar_ ? nullptr : &operand.view_;
  }
  static const Scalar& scalar(const Operand& operand) { return operand.scalar_; }

  static const Items<Operand>& mixed(const Operands& list) { return list.mixed_; }
  static const Items<View>& views(const Operands& list) { return list.views_; }
  static const Items<MutableView>& views(const Outputs& list) { return list.views_; }
  static const Items<Mask>& masks(const Masks& list) { return list.masks_; }
};

}  // namespace lanewise::detail
