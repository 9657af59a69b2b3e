#include "support/files/folder_lock.hpp"

#include "support/files/system.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

namespace warpfit::detail {

FolderLock::FolderLock(const std::string& path)
    : descriptor_(
          ::open(resolved(path).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  while (descriptor_ >= 0 && ::flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) {
  }
}

FolderLock::~FolderLock() {
  if (descriptor_ >= 0) {
    ::flock(descriptor_, LOCK_UN); // A child that is starting may hold a copy of the descriptor.
    ::close(descriptor_);
  }
}

} // namespace warpfit::detail
