// What libarchive does for us: tar's dialects, and the xz and bzip2 file formats. It is given
// streams and asked for streams, so it never sees the disk. In a build without it, both functions
// throw a `ReadError` that says so.
#include "os/process.hpp"
#include "read/archive/archive.hpp"
#include "support/limits.hpp"

#ifdef WARPFIT_HAVE_LIBARCHIVE
#include <archive.h>
#include <archive_entry.h>
#endif

#include <algorithm>
#include <exception>
#include <new>

namespace warpfit::detail {

#ifdef WARPFIT_HAVE_LIBARCHIVE

namespace {

constexpr std::uint64_t tar_block = 512;

/// One of libarchive's readers, fed from a stream.
class Handle {
public:
  /// `what` is for messages: "xz data".
  Handle(Stream& input, BlobStream* seekable, const char* what)
      : input_(&input), seekable_(seekable), what_(what) {
    if (!archive_) {
      throw std::bad_alloc();
    }
  }

  [[nodiscard]] archive* get() const { return archive_.get(); }
  [[nodiscard]] const bool& failed() const { return failed_; }

  void open() {
    check(archive_read_open2(get(), this, nullptr, fetch, seekable_ != nullptr ? pass : nullptr,
                             nullptr));
  }

  /// Warnings are ignored: they are about names that the locale cannot show, which are still given.
  void check(int status) {
    failed_ = failed_ || thrown_ || status < ARCHIVE_WARN;
    if (thrown_) {
      std::rethrow_exception(thrown_);
    }
    if (failed_) {
      const char* cause = archive_error_string(get());
      throw ReadError("damaged", std::string("cut short or damaged ") + what_ +
                                     (cause != nullptr ? std::string(" (") + cause + ')' : ""));
    }
  }

private:
  // An exception may not pass through C, so it waits here.
  static la_ssize_t fetch(archive* /*from*/, void* self, const void** data) {
    Handle& handle = *static_cast<Handle*>(self);
    try {
      const std::uint64_t step = handle.seekable_ != nullptr ? 8 * limits::kib : 128 * limits::kib;
      const std::span<std::byte> room = handle.buffer_.reset(step);
      *data = room.data();
      return static_cast<la_ssize_t>(handle.input_->read_some(room));
    } catch (...) {
      handle.thrown_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  static la_int64_t pass(archive* /*from*/, void* self, la_int64_t length) {
    return static_cast<la_int64_t>(
        static_cast<Handle*>(self)->seekable_->skip(static_cast<std::uint64_t>(length)));
  }

  Stream* input_;
  BlobStream* seekable_;
  const char* what_;
  Buffer buffer_;
  std::exception_ptr thrown_;
  bool failed_ = false;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
};

/// The data of the current entry. It counts towards `expansion`, if there is one.
Relay::Source entry_data(const std::shared_ptr<Handle>& handle, Expansion* expansion, bool ended) {
  return [handle, expansion, ended](std::span<std::byte> output) mutable {
    const std::size_t most = std::min<std::size_t>(output.size(), limits::mib);
    const la_ssize_t count = ended ? 0 : archive_read_data(handle->get(), output.data(), most);
    handle->check(count < 0 ? ARCHIVE_FATAL : ARCHIVE_OK);
    ended = count == 0;
    if (expansion != nullptr) {
      expansion->add_expanded(static_cast<std::uint64_t>(count));
    }
    return static_cast<std::size_t>(count);
  };
}

/// A name as it is stored. But on Windows, libarchive keeps a pax name whole only as UTF-16.
std::string entry_name(archive* tar, archive_entry* entry, const char* (*stored)(archive_entry*),
                       const wchar_t* (*wide)(archive_entry*)) {
  const bool is_wide = sizeof(wchar_t) == sizeof(char16_t) &&
                       archive_format(tar) == ARCHIVE_FORMAT_TAR_PAX_INTERCHANGE;
  if (is_wide && wide(entry) != nullptr) {
    const std::wstring marked = L"\ufeff" + std::wstring(wide(entry));
    return os::utf8_from_utf16({reinterpret_cast<const char*>(marked.data()), 2 * marked.size()});
  }
  const char* const text = stored(entry);
  return text != nullptr ? text : "";
}

TarEntry::Kind kind_of_entry(archive_entry* entry) {
  switch (archive_entry_filetype(entry)) {
  case AE_IFREG: return TarEntry::Kind::file;
  case AE_IFDIR: return TarEntry::Kind::folder;
  case AE_IFLNK: return TarEntry::Kind::symbolic_link;
  default: return TarEntry::Kind::other;
  }
}

} // namespace

std::unique_ptr<Stream> xz_or_bzip2_stream(Stream& input, Expansion& expansion) {
  const bool is_xz = !input.peek(3).starts_with("BZh");
  const char* const what = is_xz ? "xz data" : "bzip2 data";
  const auto support = is_xz ? archive_read_support_filter_xz : archive_read_support_filter_bzip2;
  const auto handle = std::make_shared<Handle>(input, nullptr, what);
  // A libarchive that was built without a codec warns that it would run a program instead.
  if (support(handle->get()) != ARCHIVE_OK) {
    throw ReadError("unsupported", std::string("this libarchive does not read ") + what);
  }
  archive_read_support_format_raw(handle->get());
  archive_read_support_format_empty(handle->get());
  handle->open();
  // It undoes its codec as often as it finds it, and counts the input as one more filter.
  if (archive_filter_count(handle->get()) - 1 > limits::nesting) {
    throw_over_limit("archives are nested more than " + std::to_string(limits::nesting) + " deep");
  }
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(handle->get(), &entry);
  handle->check(status);
  return std::make_unique<Relay>(entry_data(handle, &expansion, status == ARCHIVE_EOF));
}

void for_each_tar_entry(Stream& input, BlobStream* seekable, Expansion& expansion,
                        const std::function<void(TarEntry&)>& visit,
                        const std::function<void(std::uint64_t)>& lost) {
  const auto tar = std::make_shared<Handle>(input, seekable, "tar archive");
  archive_read_support_format_tar(tar->get());
  // Read on past blocks of zeros, to find headers after damage and to reach the checksums.
  archive_read_set_format_option(tar->get(), "tar", "read_concatenated_archives", "1");
  tar->open();
  const auto position = [&] {
    return static_cast<std::uint64_t>(archive_filter_bytes(tar->get(), 0));
  };
  for (int status = ARCHIVE_OK; status != ARCHIVE_EOF;) {
    const std::uint64_t start = position();
    archive_entry* entry = nullptr;
    const int earlier = std::exchange(status, archive_read_next_header(tar->get(), &entry));
    tar->check(status);
    if (status == ARCHIVE_EOF && position() - start < tar_block) {
      throw ReadError("damaged", "the tar archive is cut short: it has no end marker");
    }
    if (status == ARCHIVE_RETRY && earlier != ARCHIVE_RETRY) {
      lost(start);
    } else if (status != ARCHIVE_RETRY && status != ARCHIVE_EOF) {
      const bool sparse = archive_entry_sparse_count(entry) != 0;
      Relay contents(entry_data(tar, sparse ? &expansion : nullptr, false));
      const auto name = [&](auto stored, auto wide) {
        return entry_name(tar->get(), entry, stored, wide);
      };
      const std::string same = name(archive_entry_hardlink, archive_entry_hardlink_w);
      TarEntry found{{name(archive_entry_pathname, archive_entry_pathname_w),
                      same + name(archive_entry_symlink, archive_entry_symlink_w),
                      same.empty() ? kind_of_entry(entry) : TarEntry::Kind::hard_link},
                     static_cast<std::uint64_t>(std::max<la_int64_t>(archive_entry_size(entry), 0)),
                     sparse ? std::nullopt : std::optional(position()),
                     &contents,
                     &tar->failed()};
      visit(found);
      tar->check(archive_read_data_skip(tar->get()));
    }
  }
}

#else

constexpr const char* lacks_libarchive = " takes libarchive, which this build of warpfit leaves "
                                         "out; unpack it first, or use the warpfit command";

std::unique_ptr<Stream> xz_or_bzip2_stream(Stream& /*input*/, Expansion& /*expansion*/) {
  throw ReadError("unsupported", std::string("not read: an xz or bzip2 file") + lacks_libarchive);
}

void for_each_tar_entry(Stream& /*input*/, BlobStream* /*seekable*/, Expansion& /*expansion*/,
                        const std::function<void(TarEntry&)>& /*visit*/,
                        const std::function<void(std::uint64_t)>& /*lost*/) {
  throw ReadError("unsupported", std::string("not read: a tar archive") + lacks_libarchive);
}

#endif

} // namespace warpfit::detail
