#include "kernels/table.hpp"

namespace lanewise::LANEWISE_TIER {

extern const detail::BandKernels band_kernels;
extern const detail::CompareKernels compare_kernels;
extern const detail::CompressKernels compress_kernels;
extern const detail::CopyKernels copy_kernels;
extern const detail::ExpandKernels expand_kernels;
extern const detail::LossKernels loss_kernels;
extern const detail::MaskKernels mask_kernels;
extern const detail::MinMaxKernels minmax_kernels;
extern const detail::WhereKernels where_kernels;

/// The tier's only global symbol.
extern "C" constinit const detail::KernelTable LANEWISE_TIER_TABLE{
    .band = band_kernels,
    .compare = compare_kernels,
    .compress = compress_kernels,
    .copy = copy_kernels,
    .expand = expand_kernels,
    .loss = loss_kernels,
    .mask = mask_kernels,
    .minmax = minmax_kernels,
    .where = where_kernels,
};

}  // namespace lanewise::LANEWISE_TIER
