// What a reader talks to. It adds units, kernels and diagnostics, hands members back, and defers
// heavy work to other threads. Results come out in the order of the calls, with a deferred task's
// results in the place of its `defer`, so they never depend on timing or on the number of threads.
//
// A reader reports bad input by throwing `Error`. That ends its task with an error diagnostic;
// what it had added and deferred stands.
#pragma once

#include "io/blob.hpp"
#include "os/file.hpp"
#include "os/path.hpp"

#include <warpfit/scan.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit::detail {

/// Finds a member of the same archive by its whole path within it. Called from any thread.
using SiblingLookup = std::function<std::optional<Blob>(std::string_view path)>;

/// Something to read: a file, or a part of one that a container has handed back.
struct Member {
  Blob data;
  std::string name;       ///< What the user sees; nested members are joined with `!`.
  std::string disk_path;  ///< Set when this is a whole file on disk.
  std::string inner_path; ///< The path within the archive that holds it, if one does.
  std::shared_ptr<const SiblingLookup> siblings; ///< Archives set it on their members.
  int depth = 0;                                 ///< The archives around it.
  double expansion = 1;    ///< How many times larger it is than what was stored for it.
  bool named = false;      ///< The user named it, so it is an error if its format is unknown.
  bool prelink = false;    ///< The part being read is its objects' code from before linking.
  bool has_digest = false; ///< That of its stored bytes is being taken.

  /// A member of this archive, named `name!path`. Throws past the nesting limit.
  [[nodiscard]] Member child(std::string_view path, Blob contents = {}) const;

  /// The file or archive member that differs from this one only in its extension (".json"), if
  /// there is one. Throws if it exists and cannot be read.
  [[nodiscard]] std::optional<Blob> sibling(std::string_view extension) const;

  /// The path of that file, for a member on disk: beside it, or else beside what it is a link to.
  /// Empty if there is none.
  [[nodiscard]] std::string sibling_path(std::string_view extension) const;

  /// Throws unless a piece of code in this member may expand from `stored` to `expanded` bytes.
  void check_code_expansion(std::uint64_t stored, std::uint64_t expanded) const;

  /// The same for this archive's members. Returns the member's `expansion`.
  [[nodiscard]] double check_member_expansion(std::uint64_t stored, std::uint64_t expanded) const;
};

inline bool has_machine_code(const CodeUnit& unit) {
  return std::ranges::count(unit.entries, CodeKind::binary, &CodeEntry::kind) > 0;
}

struct InputResults;
struct RunningTask;
struct StubSearch;

/// A unit that has been added. It lasts for the whole scan, so tasks may refer to it.
struct Unit {
  CodeUnit code;
  /// Whether the caller wants each entry decoded. Ask before reading or decompressing it.
  std::vector<bool> chosen;
  std::shared_ptr<StubSearch> stubs = {}; ///< Null if it has no builds to compare.
  std::uint32_t index = 0;                ///< In `Scan::units`, once the scan is over.
};

/// Belongs to one task and one thread: a deferred task uses the sink that it is given.
class Sink {
public:
  using Task = std::function<void(Sink&)>;

  explicit Sink(RunningTask& run) : run_(&run) {}

  [[nodiscard]] const ScanOptions& options() const;

  /// Records a unit and applies `ScanOptions::select`. Entries that hold no final figures (PTX,
  /// LTO-IR, bitcode, obscured) need nothing more: the scan counts and explains them.
  Unit& add_unit(CodeUnit code);

  /// Fills in each kernel's `file`, `vendor`, `unit` and `entry`, and its `arch` if empty.
  void add_kernels(const Unit& unit, std::size_t entry, std::vector<Kernel> kernels);

  /// The kernels that `ScanOptions::compile_ptx` makes of a chosen PTX entry.
  [[nodiscard]] std::vector<Kernel> compile_ptx(const CodeEntry& entry,
                                                std::string_view text) const;

  void diagnose(Severity severity, std::string code, std::string file, std::string message);

  /// Records something for the passes in after/, where this is defined.
  template <class T>
  void add(std::vector<T> InputResults::* list, T item);
  /// `step` is run once all that came before this call has been added to the results.
  void add_step(std::function<void(InputResults&)> step);

  /// Whether `ScanOptions::exclude` leaves the member out, which is then counted. `scan` asks
  /// this itself.
  bool excludes(const Member& member);

  /// For a task that learns only as it runs how much it will hold. Waits until the scan holds
  /// little more than its largest such claim, and runs deferred tasks meanwhile. Keep the result
  /// for as long as the memory.
  [[nodiscard]] std::shared_ptr<void> reserve(std::uint64_t bytes);

  /// Runs `work` now. If it throws, records the error against `file`, after `context` if there is
  /// one ("sm_90 cubin at offset 80: ..."), and returns false.
  bool attempt(const std::string& file, const std::function<void()>& work,
               std::string_view context = {});

  /// Runs `task` later, on any thread, so it must capture by value. `cost` is about the bytes that
  /// it handles: larger tasks start first. `memory` is what it will allocate, if that is large:
  /// tasks wait rather than hold more than twice the largest such figure between them.
  void defer(std::string file, std::uint64_t cost, Task task, std::uint64_t memory = 0);

  /// Hands a member back, to be recognised by its content and read later. With `size`, the member
  /// is the file at its `disk_path`, which is opened only when its turn comes.
  void scan(Member member, std::optional<std::uint64_t> size = {});

  /// Two buffers that this thread reuses from task to task, for the bytes that a task reads and
  /// for what it expands them to. A caller must not hold either while a callee uses it.
  [[nodiscard]] Buffer& stored_buffer();
  [[nodiscard]] Buffer& expanded_buffer();

private:
  RunningTask* run_;
};

/// Recognises a member by its content and reads it, now. One of no known format is skipped, or is
/// an error if the user named it, or if it is named like code but is zeroed or a Git LFS pointer.
void read_member(const Member& member, Sink& sink);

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

inline bool is_lfs_pointer(Bytes head) { return head.starts_with("version https://git-lfs."); }
inline constexpr const char* about_lfs_pointer =
    "a Git LFS pointer, not the file itself: run git lfs pull";

/// Whether `path` ends as those of libraries, objects and GPU binaries do.
bool is_named_like_code(std::string_view path);

/// For a member that is one cubin, code object or PTX file: adds its unit and, if that is chosen,
/// the kernels from `decode`, with the launch in any Triton metadata beside it.
void add_bare_code(const Member& member, Vendor vendor, CodeEntry entry, Sink& sink,
                   const std::function<std::vector<Kernel>()>& decode);

} // namespace warpfit::detail
