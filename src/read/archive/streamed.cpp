// Members that come as a stream. The first bytes of each decide its fate: a compressed file or a
// tar archive is read on as it passes, what may hold GPU code is held in memory, and the rest is
// let go.
#include "io/codecs.hpp"
#include "os/digest.hpp"
#include "read/archive/archive.hpp"
#include "support/limits.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace warpfit::detail {
namespace {

/// Text is searched for the words of a log this much at a time.
constexpr std::uint64_t text_window = 8 * limits::mib;

using Decoder = std::unique_ptr<Stream> (*)(Stream&, Expansion&);

/// Null unless `head` starts a compressed file.
Decoder decoder_for(Bytes head) {
  if (head.starts_with("\x1f\x8b")) {
    return [](Stream& input, Expansion& so_far) { return inflating_stream(input, so_far, true); };
  }
  // After bzip2's block size comes the mark of a block, or of the end.
  if (head.starts_with({"\xfd\x37zXZ\0", 6}) ||
      (head.starts_with("BZh") && (head.has_at(4, "1AY&SY") || head.has_at(4, "\x17rE8P\x90")))) {
    return xz_or_bzip2_stream;
  }
  // pzstd starts with a frame that decoders skip.
  return head.starts_with(zstd_magic) || head.starts_with("P*M\x18") ? zstd_file_stream : nullptr;
}

/// PyTorch's and NumPy's zip files of weights, by the name of their first member.
bool is_zip_of_arrays(Bytes head) {
  constexpr std::uint64_t name_offset = 30;
  if (!head.starts_with("PK\3\4") || !head.has(0, name_offset)) {
    return false;
  }
  const std::string_view name = head.from(name_offset).text().substr(0, head.u16(26));
  return name.ends_with("/data.pkl") || name.ends_with(".npy");
}

/// What `buffer` has, and then the rest of `input`, whose size is not known.
Blob hold_rest(Buffer buffer, Stream& input, std::uint64_t most_bytes, Sink& sink) {
  if (!input.append_rest(buffer, most_bytes)) {
    throw_over_limit(fmt::format("it is over {} GiB, the most that is held of such a file",
                                 most_bytes / limits::gib));
  }
  std::shared_ptr<void> claim = sink.reserve(buffer.bytes().size());
  return Blob::own(std::move(buffer), std::move(claim));
}

/// The text, if it has a word of a log or of PTX. Of a long one, windows without any are let go.
std::optional<Blob> hold_text(Member member, Stream& input, std::optional<std::uint64_t> size,
                              Sink& sink) {
  constexpr std::uint64_t overlap = 64 * limits::kib;
  const std::uint64_t window = std::min(size.value_or(text_window) + 1, text_window);
  Buffer buffer;
  for (std::size_t kept = 0;; kept = overlap) {
    const std::span<std::byte> room = buffer.resize(window);
    buffer.resize(kept + input.read(room.subspan(kept)));
    member.data = Blob::borrow(buffer.bytes());
    if (mentions_gpu_code(member)) {
      return hold_rest(std::move(buffer), input, limits::text_bytes, sink);
    }
    if (buffer.bytes().size() < text_window) {
      return std::nullopt;
    }
    std::ranges::copy(room.last(overlap), room.begin());
  }
}

/// What is to be read later, or nothing if the member does not matter.
std::optional<Blob> hold_if_wanted(const Member& member, Bytes head, Stream& input,
                                   std::optional<std::uint64_t> size, Sink& sink) {
  const bool is_read = is_code_or_container(head) || is_image_manifest(member.name, head) ||
                       (sink.options().packages && is_package_metadata(member.name));
  if (is_read && (member.named || !is_zip_of_arrays(head))) {
    return hold_stream(input, size, sink);
  }
  return may_be_text(member, head) ? hold_text(member, input, size, sink) : std::nullopt;
}

} // namespace

bool is_compressed(Bytes head) { return decoder_for(head) != nullptr; }

std::string digest_of(Stream& input, const std::function<void(Stream&)>& read) {
  const os::Sha256 digest;
  Relay passing([&](std::span<std::byte> output) {
    const std::size_t count = input.read_some(output);
    digest.add(output.first(count));
    return count;
  });
  read(passing);
  passing.drain();
  return fmt::format("{:02x}", fmt::join(digest.finish(), ""));
}

void read_compressed_file(const Member& member, Sink& sink) {
  BlobStream input(member.data);
  Expansion expansion(member.data.size(), member.expansion);
  read_stream(member, input, member.data.size(), expansion, sink);
}

Blob hold_stream(Stream& input, std::optional<std::uint64_t> size, Sink& sink) {
  Buffer buffer;
  if (!size) {
    return hold_rest(std::move(buffer), input, limits::member_bytes, sink);
  }
  static_cast<void>(Member().check_member_expansion(*size, *size));
  std::shared_ptr<void> claim = sink.reserve(*size);
  input.take_whole(buffer, *size);
  return Blob::own(std::move(buffer), std::move(claim));
}

void read_stream(Member member, Stream& input, std::optional<std::uint64_t> size,
                 Expansion& expansion, Sink& sink) {
  const std::string start(input.peek(format_head_bytes).text());
  const Bytes head(start);
  if (needs_digest(member, is_compressed(head))) {
    member.has_digest = true;
    const auto read = [&](Stream& from) { read_stream(member, from, size, expansion, sink); };
    sink.add(&InputResults::digests, {member.name, digest_of(input, read)});
  } else if (const Decoder decode = decoder_for(head)) {
    // The content keeps the file's name, and counts as a level of nesting unless it is a tar
    // archive.
    const std::unique_ptr<Stream> output = decode(input, expansion);
    member.depth = is_tar(output->peek(format_head_bytes)) ? member.depth : member.child("").depth;
    member.data = {};
    member.disk_path.clear();
    read_stream(std::move(member), *output, std::nullopt, expansion, sink);
    output->drain();
  } else if (is_tar(head)) {
    read_tar_stream(member, input, expansion, sink);
  } else if (std::optional<Blob> held = hold_if_wanted(member, head, input, size, sink)) {
    member.data = std::move(*held);
    member.expansion = expansion.so_far();
    sink.scan(std::move(member));
  } else {
    pass_over(member, head, sink);
  }
}

} // namespace warpfit::detail
