#include "fuzz/calls.hpp"
#include "reference/masks.hpp"

namespace lanewise::fuzz {
namespace {

/// What the calls with the option `within` share.
struct Predicate {
  explicit Predicate(Arguments& args)
      : type(args.ordered_type()),
        shape(args.shape()),
        out(args.mask_output(args.mask_dtype(), shape)),
        x(args.input(type, args.broadcastable(shape), &out->view)),
        within(args.one_in(3) ? nullptr : args.mask(args.broadcastable(shape), out)) {}

  lw_value threshold(Arguments& args) const {
    return args.number(test::random_threshold(
        type.dtype() == DType::opaque ? DType::f32 : type.dtype(), args.random()));
  }

  Array read_x(Model& model) const {
    require(x->dtype != LW_OPAQUE, "only numbers compare");
    return spread(model.read(x), shape_of(out->view));
  }

  void expect(Model& model, const Array& passed) const {
    if (within == nullptr) return model.expect(out, passed);
    model.expect(out, reference::combine(passed, Combine::bit_and,
                                         spread(model.read(within), passed.shape)));
  }

  ElementType type;
  Shape shape;
  const lw_mask* out;
  const lw_view* x;
  const lw_mask* within;
};

}  // namespace

FUZZ_CALL(compare_within) {
  const Predicate test(args);
  const lw_value b = test.threshold(args);
  const auto op = args.enumerator(LW_NOT_EQUAL);
  const auto* options = args.options();
  const auto call = [&] {
    return lw_compare_within(test.x, op, b, test.within, test.out, options);
  };
  check(args, call, [&](Model& model) {
    test.expect(model, reference::compare(test.read_x(model), Compare{op}, scalar_of(b)));
  });
}

FUZZ_CALL(between) {
  const Predicate test(args);
  const lw_value low = test.threshold(args);
  const lw_value high = test.threshold(args);
  lw_between_options options{.closed = args.enumerator(LW_CLOSED_NONE), .within = test.within};
  const auto* passed = args.pass(options);
  const auto call = [&] { return lw_between(test.x, low, high, test.out, passed); };
  check(args, call, [&](Model& model) {
    test.expect(model, reference::between(test.read_x(model), scalar_of(low), scalar_of(high),
                                          Closed{options.closed}));
  });
}

FUZZ_CALL(is_in) {
  const Predicate test(args);
  const auto* values = args.input(test.type, {args.between(0, args.pick({4, 1000}))});
  lw_is_in_options options{.within = test.within};
  const auto* passed = args.pass(options);
  const auto call = [&] { return lw_is_in(test.x, values, test.out, passed); };
  check(args, call, [&](Model& model) {
    require(type_of(*values) == type_of(*test.x), "arrays share one dtype");
    test.expect(model, reference::is_in(test.read_x(model), model.read(values)));
  });
}

}  // namespace lanewise::fuzz
