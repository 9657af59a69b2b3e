#include "support/files/system.hpp"

#include "support/bytes.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace warpfit::detail {

std::string_view environment(const char* name) {
  const char* const value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): never set here.
  return value != nullptr ? value : "";
}

std::filesystem::path resolved(const std::string& path) {
  std::error_code error;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
}

bool is_inside(const std::string& folder, const std::string& path) {
  std::error_code error;
  const std::filesystem::path top = std::filesystem::canonical(folder, error);
  const std::filesystem::path file = std::filesystem::canonical(path, error);
  return !top.empty() && std::ranges::mismatch(top, file).in1 == top.end();
}

std::size_t read_from(int descriptor, std::span<std::byte> output) {
  for (;;) {
    if (const auto count = ::read(descriptor, output.data(), output.size()); count >= 0) {
      return static_cast<std::size_t>(count);
    }
    if (errno == EAGAIN) { // Whoever shares the pipe has made it non-blocking.
      pollfd pipe{descriptor, POLLIN, 0};
      ::poll(&pipe, 1, -1);
    } else if (errno != EINTR) {
      throw ReadError("unreadable", "cannot read: " + std::generic_category().message(errno));
    }
  }
}

} // namespace warpfit::detail
