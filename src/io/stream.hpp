// Bytes that can only be read in order: a pipe, or what a decompressor gives.
#pragma once

#include "io/blob.hpp"

namespace warpfit::detail {

class Stream {
public:
  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  /// Fills `output` and returns how many bytes: fewer only at the end. Throws `ReadError`.
  std::size_t read(std::span<std::byte> output);

  /// The same, but it may give fewer at any time. Gives none only at the end.
  std::size_t read_some(std::span<std::byte> output);

  /// Up to `length` of the next bytes, which are then still to be read. Lasts until the next call.
  Bytes peek(std::size_t length);

  /// Appends all that is left. Returns false, early, once `buffer` has over `most_bytes`.
  [[nodiscard]] bool append_rest(Buffer& buffer, std::uint64_t most_bytes);

  /// Reads to the end, where checksums are.
  void drain();

  /// For a stream that has only been peeked at: puts its first `size` bytes, or all if it has
  /// fewer, into `buffer`. Nothing is left to read afterwards.
  virtual void take_whole(Buffer& buffer, std::uint64_t size);

private:
  virtual std::size_t produce(std::span<std::byte> output) = 0;

  std::string peeked_;
};

class BlobStream final : public Stream {
public:
  explicit BlobStream(Blob data) : data_(std::move(data)) {}

  /// Passes up to `length` bytes and returns how many. Not to be used after `peek`.
  std::uint64_t skip(std::uint64_t length);

private:
  std::size_t produce(std::span<std::byte> output) override;

  Blob data_;
  Buffer scratch_;
  std::uint64_t offset_ = 0;
};

/// Counts what some stored bytes expand to, through every level of nesting, and enforces the limit.
class Expansion {
public:
  /// `before` is the `Member::expansion` of those bytes.
  Expansion(std::uint64_t stored, double before) : stored_(stored), before_(before) {}

  void add_stored(std::uint64_t bytes) { stored_ += bytes; }
  /// Throws `ReadError` past the limit.
  void add_expanded(std::uint64_t bytes);
  [[nodiscard]] double so_far() const;

private:
  std::uint64_t stored_;
  double before_;
  std::uint64_t expanded_ = 0;
};

/// For gzip, or else for raw deflate data, as in a zip file. It refers to `input` and `expansion`.
std::unique_ptr<Stream> inflating_stream(Stream& input, Expansion& expansion, bool gzip);

/// The same for a zstd file, of any number of frames.
std::unique_ptr<Stream> zstd_file_stream(Stream& input, Expansion& expansion);

/// Null unless standard input is a pipe.
std::unique_ptr<Stream> piped_input(Expansion& expansion);

} // namespace warpfit::detail
