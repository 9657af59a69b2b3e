// Which source line each instruction came from: an ELF file's `.debug_line`, with NVIDIA's record
// of inlining.
#pragma once

#include "read/elf.hpp"
#include "read/reader.hpp"

#include <warpfit/kernel.hpp>

#include <compare>

namespace warpfit::detail {

struct LineFile {
  std::string_view base; ///< A path is base/folder/name, from the last that is absolute.
  std::string_view folder;
  std::string_view name;
  Count time = 0; ///< 0 where it is not recorded, as are the bytes.
  Count bytes = 0;

  [[nodiscard]] std::string path() const;
};

struct LineRow {
  static constexpr std::uint32_t none = UINT32_MAX;

  std::uint64_t address = 0;
  std::uint32_t file = none;
  int line = 0;                ///< 0 for code that belongs to no line.
  std::uint32_t caller = none; ///< The row of the call that was inlined here: an earlier one.
};

/// Code in a section of its own has offsets for addresses. Linked AMD code has section 0.
struct CodeAddress {
  std::uint32_t section = 0;
  std::uint64_t address = 0;

  auto operator<=>(const CodeAddress&) const = default;
};

/// Rows for consecutive code, at addresses that never fall.
struct LineSequence {
  CodeAddress start;
  std::uint64_t end = 0;
  std::uint32_t first_row = 0;
  std::uint32_t row_count = 0;
};

struct LineTables {
  std::vector<LineFile> files;
  std::vector<LineRow> rows;
  std::vector<LineSequence> sequences; ///< By their starts, once all are read.
};

class LineTable {
public:
  /// `section` is the `.debug_line` of `file`. Throws `Error` if it is damaged.
  LineTable(const ElfFile& file, const ElfSection& section);

  /// The row of the instruction at `place`, then those of the calls that it was inlined through.
  /// Empty if it has no line.
  [[nodiscard]] std::vector<const LineRow*> chain_at(CodeAddress place) const;

  /// Sets where the kernel whose code starts at `start` is defined: its first line that is the
  /// user's. For a framework's kernel that runs a functor, that line is in the functor.
  void locate(CodeAddress start, Kernel& kernel) const;

  // Both require a row that has a line.
  [[nodiscard]] SourceLine line_of(const LineRow& row) const;
  /// False in the headers of the system, a toolkit, or a framework that has launchers.
  [[nodiscard]] bool is_users(const LineRow& row) const;

private:
  [[nodiscard]] std::span<const LineRow> rows_around(CodeAddress place) const;

  Buffer program_buffer_;
  Buffer names_buffer_;
  LineTables tables_;
  mutable std::vector<std::optional<bool>> users_files_; ///< Filled as they are asked for.
};

/// Runs `use` on the file's line table, if it has one. Damage there costs only the lines: `kernels`
/// are left without any, and the sink gets a warning about `name`.
void with_line_table(const ElfFile& file, const std::string& name, std::span<Kernel> kernels,
                     Sink& sink, const std::function<void(const LineTable&)>& use);

} // namespace warpfit::detail
