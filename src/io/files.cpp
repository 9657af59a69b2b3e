#include "io/files.hpp"

#include "io/blob.hpp"
#include "os/process.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <atomic>

namespace warpfit::detail {
namespace {

std::optional<os::FileId> watched_file;
std::atomic<bool> watched_file_noted = false;

} // namespace

std::string resolved(const std::string& path) {
  std::string whole = os::absolute_path(path);
  const std::string folder = os::folder_of(whole);
  if (std::string real = os::real_path(whole); !real.empty() || folder == whole) {
    return real.empty() ? whole : real;
  }
  return os::normal_path(os::path_in(resolved(folder), last_parts(whole, 1, "/")));
}

bool is_inside(const std::string& folder, const std::string& path) {
  const std::string top = os::real_path(folder);
  return !top.empty() && os::path_within(top, os::real_path(path));
}

std::string repository_root() {
  std::string current = os::real_path(".");
  for (std::string folder = current; os::folder_of(folder) != folder;
       folder = os::folder_of(folder)) {
    if (!os::status_of(folder + "/.git").error) {
      return folder;
    }
  }
  return current;
}

std::string without_private_paths(std::string_view text, std::string_view root) {
  std::string shown;
  for (std::size_t start = text.find('/'); start != std::string_view::npos;
       start = text.find('/')) {
    // On Windows, a path starts with its drive.
    start -=
        start >= 2 && os::is_absolute(text.substr(start - 2)) && text[start - 1] == ':' ? 2U : 0U;
    const bool starts_word = start == 0 || contains(" ('\"=", text.substr(start - 1, 1));
    const bool starts_path =
        starts_word && start + 1 < text.size() && !contains(" */", text.substr(start + 1, 1));
    // A space is in a folder's name if the next word goes on with the path.
    std::size_t end = std::min(text.find(' ', start), text.size());
    for (std::size_t next = end; starts_path && next < text.size(); end = next) {
      next = std::min(text.find(' ', end + 1), text.size());
      const std::string_view word = text.substr(end + 1, next - end - 1);
      if (word.starts_with('/') || !contains(word, "/") || text[end - 1] == ',') {
        break;
      }
    }
    const std::string_view path = text.substr(start, end - start);
    // A path without a drive is on the current one.
    const std::string_view top =
        root.substr(path.starts_with('/') ? std::min(root.find('/'), root.size()) : 0);
    shown += text.substr(0, start);
    if (!starts_path) {
      shown += path;
    } else if (top.size() > 1 && path.starts_with(top) &&
               path.substr(top.size()).starts_with('/')) {
      shown += path.substr(top.size() + 1);
    } else {
      const std::string_view file = path.substr(0, path.find('!'));
      shown += path.substr(file.substr(0, file.size() - 1).rfind('/') + 1);
    }
    text.remove_prefix(end);
  }
  return shown.append(text);
}

bool is_utf16(std::string_view head) {
  return head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff");
}

std::string decode_text(std::string_view bytes) {
  std::string text = is_utf16(bytes) ? os::utf8_from_utf16(bytes) : std::string(bytes);
  std::erase(text, '\0');
  while (text.starts_with("\xef\xbb\xbf")) {
    text.erase(0, 3);
  }
  // All CRs before an LF go, since converting twice gives CRCRLF. Any other CR ends a line.
  const std::size_t first = text.find('\r');
  for (std::size_t at = first; at != std::string::npos; at = text.find('\r', at)) {
    const std::size_t end = std::min(text.find_first_not_of('\r', at), text.size());
    std::fill_n(&text[at], end - at, text[end] == '\n' ? '\0' : '\n');
  }
  if (first != std::string::npos) {
    std::erase(text, '\0');
  }
  return text;
}

std::string read_text_file(const std::string& path, std::size_t max_bytes) {
  try {
    const Blob blob = Blob::open(path);
    if (blob.size() > max_bytes) {
      throw Error("it is larger than the limit of " + std::to_string(max_bytes) + " bytes");
    }
    Buffer buffer;
    return decode_text(blob.read_all(buffer).text());
  } catch (const Error& error) {
    throw Error(path + ": " + error.what());
  }
}

void watch_file(const std::string& path) {
  const os::FileStatus status = os::status_of(path);
  watched_file = status.is_regular() ? std::optional(status.id) : std::nullopt;
}

bool is_watching() { return watched_file.has_value(); }

void note_input(const std::string& path) {
  if (is_watching() && os::status_of(path).id == watched_file) {
    watched_file_noted = true;
  }
}

bool watched_file_is_input() { return watched_file_noted; }

} // namespace warpfit::detail
