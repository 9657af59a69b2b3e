// An archive is eight bytes of magic and then members, each at an even offset behind a 60-byte text
// header: the name in bytes 0-15, the size in decimal in 48-57, and "`\n". The dialects differ in
// how they store a longer name (see ar(5), and "Archive File Format" in Microsoft's PE Format):
//
//   GNU        `/123` is an offset into the member `//`, where the name ends in "/\n"
//   Microsoft  the same, but the name ends in a zero byte
//   BSD        `#1/20` says that the first 20 bytes of the member are its name
//
// A thin archive is GNU's without the members' bytes: each name is a path from the archive's
// folder.
#include "io/files.hpp"
#include "read/archive/archive.hpp"
#include "support/limits.hpp"
#include "support/numbers.hpp"

#include <algorithm>

namespace warpfit::detail {
namespace {

constexpr std::string_view full_magic = "!<arch>\n";
constexpr std::string_view thin_magic = "!<thin>\n";
constexpr std::uint64_t header_bytes = 60;

std::uint64_t leading_number(std::string_view text, std::uint64_t header_offset) {
  const std::optional<std::uint64_t> value = take_number<std::uint64_t>(text);
  if (!value) {
    throw Error("the archive header at offset " + std::to_string(header_offset) +
                " has text where a number belongs");
  }
  return *value;
}

/// The name that `text` starts with, without the ending that its dialect gives it.
std::string name_in(std::string_view text) {
  text = text.substr(0, text.find_first_of(std::string_view("\n\0", 2)));
  return std::string(text.substr(0, text.size() - (text.ends_with('/') ? 1 : 0)));
}

std::string name_in(const Blob& names) {
  Buffer buffer;
  return name_in(names.peek(0, limits::path_bytes, buffer).text());
}

/// The symbol table lists members by offset: after a count in GNU's, which is big-endian, and in
/// pairs after a length in BSD's. Returns the highest, or 0 if `name` is no such table.
std::uint64_t last_listed_member(std::string_view name, const Blob& contents) {
  const bool bsd = name.starts_with("__.SYMDEF");
  const std::uint64_t width = name == "/SYM64/" || name.starts_with("__.SYMDEF_64") ? 8 : 4;
  if ((!bsd && name != "/" && name != "/SYM64/") || contents.size() < width) {
    return 0;
  }
  Buffer buffer;
  const Bytes table = contents.read_all(buffer);
  const auto word = [&](std::uint64_t index) {
    std::uint64_t value = 0;
    for (std::uint64_t byte = 0; byte < width; ++byte) {
      value = (value << 8U) | table.u8((index * width) + (bsd ? width - 1 - byte : byte));
    }
    return value;
  };
  const std::uint64_t words = bsd ? word(0) / width : word(0);
  const std::uint64_t step = bsd ? 2 : 1;
  std::uint64_t last = 0;
  // A count that does not fit means another byte order. Such a table is ignored.
  for (std::uint64_t index = step; words < table.size() / width && index <= words; index += step) {
    last = std::max(last, word(index));
  }
  return last;
}

/// Visits the members, but not the symbol and name tables. A thin archive's have no contents.
void for_each_member(const Blob& data, const std::function<void(const std::string&, Blob)>& visit) {
  constexpr std::string_view what = "a member's name";
  const bool thin = is_thin_archive(data);
  BlobWindow window(data);
  Blob long_names;
  std::uint64_t last_listed = 0;
  for (std::uint64_t offset = full_magic.size(); offset < data.size();) {
    const std::string_view header = window.read(offset, header_bytes, "an archive header").text();
    if (!header.ends_with("`\n")) {
      throw Error("no archive header at offset " + std::to_string(offset));
    }
    const std::string_view field = header.substr(0, header.find_last_not_of(' ', 15) + 1);
    const bool is_long = header[0] == '/' && header[1] >= '0' && header[1] <= '9';
    const bool table = header[0] == '/' && !is_long;
    const std::uint64_t size = thin && !table ? 0 : leading_number(header.substr(48, 10), offset);
    Blob contents = data.slice(offset + header_bytes, size, "an archive member");

    std::string name = table ? std::string(field) : name_in(field);
    if (is_long) {
      name = name_in(long_names.from(leading_number(field.substr(1), offset), what));
    } else if (field.starts_with("#1/") && field.size() > 3) {
      const std::uint64_t length = leading_number(field.substr(3), offset);
      name = name_in(contents.slice(0, length, what));
      contents = contents.from(length, what);
    }
    if (field == "//") {
      long_names = contents;
    } else if (!table && !name.starts_with("__.SYMDEF")) {
      visit(name, contents);
    } else if (offset == full_magic.size()) {
      last_listed = last_listed_member(name, contents);
    }
    offset += header_bytes + size + (size % 2);
  }
  if (last_listed >= data.size()) {
    throw Error("the archive is cut short: its symbol table lists a member past its end");
  }
}

} // namespace

bool is_archive(Bytes head) { return head.starts_with(full_magic) || head.starts_with(thin_magic); }

bool is_thin_archive(const Blob& data) {
  Buffer buffer;
  return data.peek(0, thin_magic.size(), buffer).starts_with(thin_magic);
}

// An archive within a thin one is listed again for each of its own members, so `seen` matters even
// for one archive.
void for_each_thin_member(const Member& archive, std::set<os::FileId>& seen, Sink& sink,
                          const std::function<void(DiskFile)>& visit) {
  // Names are relative to the archive itself, not to a link to it.
  const std::string folder = os::folder_of(resolved(archive.disk_path));
  for_each_member(archive.data, [&](const std::string& name, const Blob& /*none*/) {
    const std::string path = os::path_in(folder, name);
    const os::FileStatus status = os::status_of(path);
    if (!status.error && !status.is_regular()) {
      sink.diagnose(Severity::error, "unreadable", archive.name + '!' + name, "not a regular file");
    } else if (status.error || seen.insert(status.id).second) {
      visit({archive.name + '!' + name, path, status.size});
    }
  });
}

void read_archive(const Member& archive, Sink& sink) {
  if (!is_thin_archive(archive.data)) {
    for_each_member(archive.data, [&](const std::string& name, Blob contents) {
      sink.scan(archive.child(name, std::move(contents)));
    });
  } else if (archive.disk_path.empty() || archive.depth != 0) {
    throw ReadError("unsupported", "a thin archive only names its members, so it has to be read "
                                   "from the folder where it was made");
  } else {
    std::set<os::FileId> seen;
    for_each_thin_member(archive, seen, sink, [&](const DiskFile& file) {
      sink.scan({.name = file.name, .disk_path = file.path, .depth = 1}, file.size);
    });
  }
}

} // namespace warpfit::detail
