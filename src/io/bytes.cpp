#include "io/bytes.hpp"

#include "os/process.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace warpfit::detail {

// realloc grows a large block by remapping it, where new[] would copy and briefly need both.
// NOLINTBEGIN(cppcoreguidelines-no-malloc, cppcoreguidelines-owning-memory)
void Buffer::Free::operator()(std::byte* data) const { std::free(data); }

std::span<std::byte> Buffer::reset(std::uint64_t size) {
  if (size > capacity_) {
    // Each new block has to be paged in again, and room that is never written costs nothing.
    constexpr std::uint64_t large = std::uint64_t{1} << 20U;
    const bool is_growing = capacity_ != 0 && size >= large;
    *this = {};
    resize(is_growing ? std::max(size, 32 * large) : size);
  }
  return resize(size);
}

std::span<std::byte> Buffer::resize(std::uint64_t size) {
  if (size > capacity_) {
    void* grown =
        size <= PTRDIFF_MAX ? std::realloc(data_.get(), static_cast<std::size_t>(size)) : nullptr;
    if (grown == nullptr) {
      throw std::bad_alloc();
    }
    [[maybe_unused]] const std::byte* moved = data_.release();
    data_.reset(static_cast<std::byte*>(grown));
    capacity_ = static_cast<std::size_t>(size);
    os::prefer_huge_pages({data_.get(), capacity_});
  }
  size_ = static_cast<std::size_t>(size);
  return {data_.get(), size_};
}
// NOLINTEND(cppcoreguidelines-no-malloc, cppcoreguidelines-owning-memory)

std::span<std::byte> Buffer::room_after(std::uint64_t filled, std::size_t more) {
  if (capacity_ < filled + more) {
    resize(filled + more + (filled / 4));
  }
  return resize(filled + more).last(more);
}

void throw_over_limit(const std::string& why) {
  throw ReadError("limit_exceeded", "not read: " + why);
}

void throw_out_of_bounds(std::string_view what, std::uint64_t offset, std::uint64_t length,
                         std::uint64_t size) {
  throw ReadError("damaged", "cut short or damaged: " + std::string(what) + " needs " +
                                 std::to_string(length) + " bytes at offset " +
                                 std::to_string(offset) + ", but the data ends at " +
                                 std::to_string(size));
}

std::string_view Bytes::c_string(std::uint64_t offset, std::string_view what) const {
  const std::string_view rest = from(offset, what).text();
  const std::size_t end = rest.find('\0');
  if (end == std::string_view::npos) {
    throw_out_of_bounds(what, offset, rest.size() + 1, size());
  }
  return rest.substr(0, end);
}

} // namespace warpfit::detail
