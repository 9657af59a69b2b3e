#pragma once

#include "read/member.hpp"
#include "read/sink.hpp"

#include <cstddef>
#include <string_view>

namespace warpfit::detail {

inline bool is_lfs_pointer(Bytes head) { return head.starts_with("version https://git-lfs."); }
inline constexpr const char* about_lfs_pointer =
    "a Git LFS pointer, not the file itself: run git lfs pull";

/// Whether `path` ends as those of libraries, objects and GPU binaries do.
bool is_named_like_code(std::string_view path);

/// A `head` is this much of a member's start, unless the member is shorter.
inline constexpr std::size_t format_head_bytes = 4096;

// The steps of `read_member`, for a member that comes as a stream.
bool is_code_or_container(Bytes head);
/// A named log may hold stray zero bytes anywhere. In a folder, one near the start marks a binary
/// file, of which there may be gigabytes.
bool may_be_text(const Member& member, Bytes head);
/// Whether it has any of the words that logs and PTX have. Reads it a piece at a time.
bool mentions_gpu_code(const Member& member);
/// For a member that no format claims: throws, or says so, if that matters.
void pass_over(const Member& member, Bytes head, Sink& sink);

/// Recognises a member by its content and reads it, now. One of no known format is skipped, or is
/// an error if the user named it, or if it is named like code and only stands in for some.
void read_member(const Member& member, Sink& sink);

} // namespace warpfit::detail
