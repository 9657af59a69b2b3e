#include "io/stream.hpp"

#include "support/limits.hpp"

#include <zlib.h>

#include <algorithm>
#include <new>

namespace warpfit::detail {
namespace {

constexpr std::size_t stream_step = 128 * limits::kib;

/// zlib, since libdeflate cannot stream and libarchive 3.6 does not check gzip's CRC-32.
class Inflater final : public Stream {
public:
  Inflater(Stream& input, Expansion& expansion, bool gzip)
      : input_(&input), expansion_(&expansion), gzip_(gzip) {
    if (inflateInit2(&state_, gzip ? MAX_WBITS + 16 : -MAX_WBITS) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  ~Inflater() override { inflateEnd(&state_); }

private:
  std::size_t produce(std::span<std::byte> output) override {
    const auto room = static_cast<uInt>(std::min<std::size_t>(output.size(), limits::mib));
    state_.next_out = reinterpret_cast<Bytef*>(output.data());
    state_.avail_out = room;
    // What came before the damage is handed over first.
    while (state_.avail_out == room && !ended_) {
      if (status_ == Z_STREAM_END) {
        // gzip files may be joined end to end, and padded with zeros.
        refill();
        ended_ = !gzip_ || state_.avail_in == 0 || *state_.next_in == 0;
        status_ = inflateReset(&state_);
      } else if (status_ == Z_OK) {
        refill();
        status_ = ::inflate(&state_, Z_NO_FLUSH);
      } else {
        fail();
      }
    }
    expansion_->add_expanded(room - state_.avail_out);
    return room - state_.avail_out;
  }

  void refill() {
    if (state_.avail_in == 0) {
      const std::span<std::byte> room = buffer_.reset(stream_step);
      state_.avail_in = static_cast<uInt>(input_->read_some(room));
      state_.next_in = reinterpret_cast<Bytef*>(room.data());
    }
  }

  [[noreturn]] void fail() const {
    if (status_ == Z_MEM_ERROR) {
      throw std::bad_alloc();
    }
    const std::string cause = state_.msg != nullptr ? state_.msg : "it is cut short";
    if (cause == "incorrect data check") {
      throw ReadError("bad_checksum", "the gzip data does not match its CRC-32 checksum");
    }
    throw ReadError("damaged", (gzip_ ? "damaged gzip data: " : "damaged deflate data: ") + cause);
  }

  Stream* input_;
  Expansion* expansion_;
  bool gzip_;
  z_stream state_ = {};
  Buffer buffer_;
  int status_ = Z_OK;
  bool ended_ = false;
};

} // namespace

std::size_t Stream::read_some(std::span<std::byte> output) {
  if (peeked_.empty()) {
    return output.empty() ? 0 : produce(output);
  }
  const std::size_t count = std::min(peeked_.size(), output.size());
  std::ranges::copy(Bytes(peeked_).span().first(count), output.begin());
  peeked_.erase(0, count);
  return count;
}

std::size_t Stream::read(std::span<std::byte> output) {
  std::size_t filled = 0;
  while (const std::size_t count = read_some(output.subspan(filled))) {
    filled += count;
  }
  return filled;
}

Bytes Stream::peek(std::size_t length) {
  if (peeked_.size() < length) {
    std::string head(length, '\0');
    head.resize(read(std::as_writable_bytes(std::span(head))));
    peeked_ = std::move(head);
  }
  return Bytes(std::string_view(peeked_).substr(0, length));
}

bool Stream::append_rest(Buffer& buffer, std::uint64_t most_bytes) {
  for (std::uint64_t filled = buffer.bytes().size(); filled <= most_bytes;) {
    const std::size_t count = read_some(buffer.room_after(filled, limits::mib));
    buffer.resize(filled += count);
    if (count == 0) {
      return true;
    }
  }
  return false;
}

void Stream::drain() {
  Buffer buffer;
  while (read_some(buffer.reset(stream_step)) != 0) {
  }
}

void Stream::take_whole(Buffer& buffer, std::uint64_t size) {
  buffer.resize(read(buffer.reset(size)));
  drain();
}

std::uint64_t BlobStream::skip(std::uint64_t length) {
  length = std::min(length, data_.size() - offset_);
  offset_ += length;
  return length;
}

std::size_t BlobStream::produce(std::span<std::byte> output) {
  const Bytes bytes = data_.peek(offset_, std::min(output.size(), stream_step), scratch_);
  // With GCC 12, `std::ranges::copy` would move one byte at a time.
  std::copy_n(bytes.span().data(), bytes.span().size(), output.data());
  offset_ += bytes.size();
  return bytes.span().size();
}

double Expansion::so_far() const {
  const auto stored = static_cast<double>(std::max<std::uint64_t>(stored_, 1));
  return before_ * std::max(1.0, static_cast<double>(expanded_) / stored);
}

void Expansion::add_expanded(std::uint64_t bytes) {
  expanded_ += bytes;
  if (so_far() > limits::member_expansion) {
    throw ReadError("limit_exceeded",
                    "the rest is not read: it expands to over " +
                        std::to_string(static_cast<int>(limits::member_expansion)) +
                        " times its stored size, which is the limit");
  }
}

std::unique_ptr<Stream> inflating_stream(Stream& input, Expansion& expansion, bool gzip) {
  return std::make_unique<Inflater>(input, expansion, gzip);
}

} // namespace warpfit::detail
