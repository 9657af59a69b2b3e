#include "io/text_stream.hpp"

#include "io/files.hpp"
#include "support/limits.hpp"

#include <algorithm>

namespace warpfit::detail {

constexpr std::uint64_t most_piece_bytes = 256 * limits::kib;

TextStream::TextStream(const Blob& data)
    : stored_(data), expansion_(data.size(), 1),
      piece_bytes_(std::min(data.size() + 1, most_piece_bytes)) {
  if (stored_.peek(2).starts_with("\x1f\x8b")) {
    inflated_ = inflating_stream(stored_, expansion_, true);
    piece_bytes_ = most_piece_bytes;
  }
  fetch();
  if (is_utf16(held())) {
    held_ = decode_text(take_rest());
  } else if (constexpr std::string_view mark = "\xef\xbb\xbf"; held().starts_with(mark)) {
    consume(mark.size());
  }
}

bool TextStream::fetch() {
  held_.erase(0, std::exchange(consumed_, 0));
  const std::size_t before = held_.size();
  held_.resize(before + static_cast<std::size_t>(piece_bytes_));
  Stream& input = inflated_ ? *inflated_ : stored_;
  held_.resize(before + input.read(std::as_writable_bytes(std::span(held_).subspan(before))));
  return held_.size() > before;
}

bool TextStream::next_line(std::string& line) {
  std::size_t end = 0;
  while (true) {
    const std::string_view text = held();
    // A short piece at a time, since a file may have no `\n` at all.
    while (end < text.size() && text[end] != '\n' && text[end] != '\r') {
      const std::string_view piece = text.substr(end, 1024);
      end += piece.substr(0, piece.find('\n')).substr(0, piece.find('\r')).size();
    }
    if (end > limits::text_item_bytes) {
      throw_item_too_long();
    }
    // One byte more shows whether a `\r` has its `\n`.
    if (end + 1 < text.size() || !fetch()) {
      break;
    }
  }
  const std::string_view text = held();
  if (text.empty()) {
    return false;
  }
  line = text.substr(0, end);
  line_ended_ = end < text.size();
  consume(end + (text.substr(end).starts_with("\r\n") ? 2U : static_cast<unsigned>(line_ended_)));
  return true;
}

std::string TextStream::take_rest() {
  while (fetch()) {
    if (held_.size() > limits::text_bytes) {
      throw_over_limit("a file in UTF-16, or a database that is compressed or piped, "
                       "may be at most " +
                       std::to_string(limits::text_bytes / limits::gib) + " GiB");
    }
  }
  return std::exchange(held_, {});
}

void throw_item_too_long() {
  throw_over_limit("a line of a profile, or a value in JSON, may be at most " +
                   std::to_string(limits::text_item_bytes / limits::mib) + " MiB");
}

} // namespace warpfit::detail
