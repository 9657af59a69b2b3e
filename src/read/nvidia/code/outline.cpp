#include "read/nvidia/code/outline.hpp"

#include <algorithm>
#include <cstring>

namespace warpfit::detail {

CodeOutline::CodeOutline(std::uint64_t cubin_bytes) : room_(cubin_bytes / 4 / sizeof(Kept)) {}

[[gnu::flatten]] void CodeOutline::append(Bytes bytes) {
  for_each_outlined(bytes, [&](std::uint64_t offset) {
    if (is_whole()) {
      --room_;
      Kept& kept = kept_.emplace_back();
      kept.index = static_cast<std::uint32_t>((appended_ + offset) / instruction_bytes);
      std::memcpy(kept.bytes.data(), bytes.slice(offset, instruction_bytes).span().data(),
                  instruction_bytes);
    }
  });
  appended_ += bytes.size();
}

Bytes CodeOutline::read(std::uint64_t offset, std::uint64_t length, Buffer& scratch) const {
  const std::span<std::byte> output = scratch.reset(length);
  std::ranges::fill(output, std::byte{0});
  const std::uint64_t first = offset / instruction_bytes;
  for (auto kept = std::ranges::lower_bound(kept_, first, {}, &Kept::index);
       kept != kept_.end() && kept->index - first < length / instruction_bytes; ++kept) {
    const auto at = static_cast<std::size_t>((kept->index - first) * instruction_bytes);
    std::ranges::copy(kept->bytes, output.subspan(at).begin());
  }
  return scratch.bytes();
}

} // namespace warpfit::detail
