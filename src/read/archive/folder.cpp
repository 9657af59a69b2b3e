// Links are followed only after everything real has been listed, so `libfoo.so.1.2` is named
// rather than `libfoo.so`. The members of a thin archive are links too.
#include "io/files.hpp"
#include "read/archive/archive.hpp"

#include <algorithm>
#include <deque>

namespace warpfit::detail {
namespace {

class Walk {
public:
  explicit Walk(Sink& sink) : sink_(&sink) {}

  std::vector<DiskFile> files_under(const std::string& root) {
    add(root, os::status_of(root));
    while (!folders_.empty() || !links_.empty()) {
      std::deque<std::string>& next = folders_.empty() ? links_ : folders_;
      folders_.empty() ? follow(next.front()) : list(next.front());
      next.pop_front();
    }
    for (const DiskFile& thin : thin_archives_) {
      sink_->attempt(thin.name, [&] {
        for_each_thin_member({Blob::open(thin.path), thin.name, thin.path}, seen_, *sink_,
                             [&](DiskFile file) { files_.push_back(std::move(file)); });
      });
    }
    std::ranges::sort(files_, {}, &DiskFile::name);
    return std::move(files_);
  }

private:
  bool is_new(const os::FileStatus& status) { return seen_.insert(status.id).second; }

  void unreadable(const std::string& path, const std::string& action, std::error_code cause) {
    sink_->diagnose(Severity::error, "unreadable", path, action + ": " + cause.message());
  }

  void list(const std::string& folder) {
    std::error_code error;
    std::vector<std::string> paths = os::list_folder(folder, error);
    std::erase(paths, os::path_in(folder, ".git"));
    if (error) {
      unreadable(folder, "cannot list the folder", error);
    }
    std::ranges::sort(paths);
    for (std::string& path : paths) {
      if (const os::FileStatus status = os::link_status_of(path); status.error) {
        unreadable(path, "cannot open", status.error);
      } else if (status.kind == os::FileStatus::Kind::link) {
        links_.push_back(std::move(path));
      } else {
        add(path, status);
      }
    }
  }

  /// A link that leads nowhere hides no code, so the result is still complete.
  void follow(const std::string& link) {
    const os::FileStatus status = os::status_of(link);
    const std::error_code cause = status.error;
    if (cause == std::errc::too_many_symbolic_link_levels ||
        (status.is_folder() && is_inside(link, os::folder_of(link)))) {
      sink_->diagnose(Severity::warning, "link_loop", link, "not followed: the link makes a loop");
    } else if (cause == std::errc::no_such_file_or_directory ||
               cause == std::errc::not_a_directory) {
      sink_->diagnose(Severity::warning, "broken_link", link, "the link leads to nothing");
    } else if (cause) {
      unreadable(link, "cannot open", cause);
    } else {
      add(link, status);
    }
  }

  /// Pipes, sockets and devices are passed over: opening one can block for ever.
  void add(const std::string& path, const os::FileStatus& status) {
    if (status.is_folder() && is_new(status)) {
      folders_.push_back(path);
    } else if (status.is_regular() && (status.size > 0 || is_named_like_code(path)) &&
               is_new(status)) {
      sink_->attempt(path, [&] {
        const bool thin = path.ends_with(".a") && is_thin_archive(Blob::open(path));
        (thin ? thin_archives_ : files_).push_back({path, path, status.size});
      });
    }
  }

  Sink* sink_;
  std::set<os::FileId> seen_;
  std::deque<std::string> folders_;
  std::deque<std::string> links_;
  std::vector<DiskFile> thin_archives_;
  std::vector<DiskFile> files_;
};

} // namespace

void read_folder(const std::string& path, Sink& sink) {
  std::vector<DiskFile> files = Walk(sink).files_under(path);
  std::vector<std::string_view> below(files.size());
  std::ranges::transform(files, below.begin(), [&](const DiskFile& file) {
    return std::string_view(file.name).substr(path.size());
  });
  const std::vector<bool> unread = find_intermediates(below, path, sink);
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (DiskFile& file = files[index]; !unread[index]) {
      sink.scan({.name = std::move(file.name), .disk_path = std::move(file.path)}, file.size);
    }
  }
}

} // namespace warpfit::detail
