// Pairs kernels that their names do not tell apart.
#pragma once

#include "compare/pairing.hpp"

#include <cstddef>
#include <span>
#include <vector>

namespace warpfit::detail {

/// The indices of the kernels with one name.
using Copies = std::vector<std::size_t>;

/// The same for names that differ only in the numbers of their lambdas, in the order of those.
void pair_numbered(std::span<const Kernel> before, const std::vector<Copies>& olds,
                   std::span<const Kernel> after, const std::vector<Copies>& news, Pairing& result);

} // namespace warpfit::detail
