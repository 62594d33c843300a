#include <cstring>

#include "c/convert.hpp"
#include "c/status.hpp"
#include "platform/compiler.hpp"

namespace lanewise::c {
namespace {

/// The layout of `DLTensor`, which DLPack's ABI fixes.
struct DlTensor {
  std::byte* data;
  std::int32_t device_type;
  std::int32_t device_id;
  std::int32_t ndim;
  std::uint8_t code;
  std::uint8_t bits;
  std::uint16_t lanes;
  const std::int64_t* shape;
  const std::int64_t* strides;  // in elements; null means row-major
  std::uint64_t byte_offset;
};

enum DlDevice { cpu = 1, cuda_host = 3, rocm_host = 11, cuda_managed = 13 };
enum DlCode { dl_int = 0, dl_uint = 1, dl_float = 2, dl_bfloat = 4, dl_bool = 6 };

struct DlType {
  DlCode code;
  int bits;
  lw_dtype dtype;
};

constexpr DlType numbers[] = {
    {dl_bool, 8, LW_BOOL},  {dl_int, 8, LW_I8},       {dl_int, 16, LW_I16},
    {dl_int, 32, LW_I32},   {dl_int, 64, LW_I64},     {dl_uint, 8, LW_U8},
    {dl_uint, 16, LW_U16},  {dl_uint, 32, LW_U32},    {dl_uint, 64, LW_U64},
    {dl_float, 16, LW_F16}, {dl_bfloat, 16, LW_BF16}, {dl_float, 32, LW_F32},
    {dl_float, 64, LW_F64},
};

lw_dtype dtype_of(const DlTensor& tensor) {
  for (const auto& [code, bits, dtype] : numbers) {
    if (tensor.code == code && tensor.bits == bits && tensor.lanes == 1) return dtype;
  }
  return LW_OPAQUE;
}

lw_view view_of(const DlTensor& tensor) {
  const int device = tensor.device_type;
  if (device != cpu && device != cuda_host && device != rocm_host && device != cuda_managed) {
    refuse("tensor", {"has device type ", device}, {"the CPU's memory"});
  }
  const int bits = tensor.bits * tensor.lanes;
  if (bits % 8 != 0) {
    refuse("tensor", {"has elements of ", bits, " bits"}, {"whole bytes"}, Error::Kind::dtype);
  }

  lw_view view{};
  view.data = tensor.data == nullptr ? nullptr : tensor.data + tensor.byte_offset;
  view.dtype = dtype_of(tensor);
  view.opaque_size = bits / 8;
  view.rank = tensor.ndim;
  view.strided = tensor.strides != nullptr;
  for (int axis = 0; axis < tensor.ndim && axis < max_rank; ++axis) {
    view.shape[axis] = (&required(tensor.shape, "tensor.shape"))[axis];
    if (view.strided &&
        detail::multiply_overflows(tensor.strides[axis], bits / 8, view.strides[axis])) {
      refuse("tensor", {"has a stride that overflows 64 bits when counted in bytes"});
    }
  }
  return view;
}

}  // namespace
}  // namespace lanewise::c

lw_status lw_from_dlpack(const void* tensor, lw_view* out) {
  using namespace lanewise::c;
  return guarded(__func__, out, "out", [&] {
    DlTensor copy{};  // the caller's object has another type, so it is read as bytes
    std::memcpy(&copy, &required(static_cast<const std::byte*>(tensor), "tensor"), sizeof copy);
    const lw_view view = view_of(copy);
    return from_view(to_view(&view, "tensor"));
  });
}
