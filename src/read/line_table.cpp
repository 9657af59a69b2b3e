// DWARF 2 to 5, section 6.2. Each unit is a header, which lists folders and files, and a program
// for a small machine that emits rows of address, file and line.
//
// NVIDIA's differences were observed, and are checked against `nvdisasm -gi`. Its header can end
// with more than the standard's fields. Extended opcode 0x90 names the row of the call that the
// next rows were inlined at, counted from 1 within the sequence. Every sequence starts at address
// 0, and the relocation of that address says whose code it is; nvlink keeps the sequences of the
// functions that it drops, without one.
#include "read/line_table.hpp"

#include "os/path.hpp"
#include "read/cursor.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <climits>
#include <unordered_map>

namespace warpfit::detail {
namespace {

/// Where each relocated field of a section points, by the field's offset.
using Targets = std::unordered_map<std::uint64_t, CodeAddress>;

Targets relocation_targets(const ElfFile& file, const ElfSection& section) {
  Targets targets;
  for (const ElfSection* table : file.relocation_tables(section)) {
    const ElfSymbols symbols(file, &file.section(table->link));
    for (const ElfRelocation& relocation : read_relocations(file, *table)) {
      const ElfSymbol symbol = symbols.at(relocation.symbol);
      targets[relocation.offset] = {symbol.section, symbol.value + relocation.addend};
    }
  }
  return targets;
}

/// Adds one unit's files, rows and sequences.
class UnitReader {
public:
  UnitReader(LineTables& tables, Bytes names, const Targets& targets)
      : tables_(&tables), names_(names), targets_(&targets), first_file_(tables.files.size()) {}

  void read(Cursor& section) {
    std::uint64_t length = section.fixed(4);
    if (length == UINT32_MAX) {
      offset_bytes_ = 8;
      length = section.fixed(8);
    }
    if (length == 0) {
      return; // Padding.
    }
    Cursor unit = section.take(length);
    version_ = unit.fixed(2);
    if (version_ < 2 || version_ > 5) {
      throw Error("it has the unknown DWARF version " + std::to_string(version_));
    }
    unit.take(version_ >= 5 ? 2 : 0); // The sizes of an address and a segment.
    read_header(unit.take(unit.fixed(offset_bytes_)));
    start_sequence();
    while (!unit.done()) {
      step(unit);
    }
    tables_->rows.resize(first_row_); // Those of a sequence that never ended.
  }

private:
  void read_header(Cursor header) {
    address_step_ = header.byte();
    header.take(version_ >= 4 ? 2 : 1); // Operations in an instruction, and `is_stmt`.
    line_base_ = header.byte();
    line_base_ -= line_base_ >= 0x80 ? 0x100 : 0;
    line_range_ = header.byte();
    if (line_range_ == 0) {
      throw Error("its range of lines is 0");
    }
    operand_counts_.resize(std::max<std::size_t>(header.byte(), 1));
    for (std::size_t opcode = 1; opcode < operand_counts_.size(); ++opcode) {
      operand_counts_[opcode] = header.byte();
    }
    if (version_ >= 5) {
      read_entries(header, [&](const Entry& entry) { folders_.push_back(entry.name); });
      read_entries(header, [&](const Entry& entry) { add_file(entry); });
      return;
    }
    folders_.emplace_back(); // The compiler's own, which only `.debug_info` names.
    for (std::string_view name = header.text(); !name.empty(); name = header.text()) {
      folders_.push_back(name);
    }
    for (std::string_view name = header.text(); !name.empty(); name = header.text()) {
      add_file({name, header.number(), header.number(), header.number()});
    }
  }

  struct Entry {
    std::string_view name;
    std::uint64_t folder = 0;
    std::uint64_t time = 0;
    std::uint64_t bytes = 0;
  };

  void add_file(const Entry& entry) {
    if (entry.folder >= folders_.size()) {
      throw Error("a file is in a folder that it does not list");
    }
    tables_->files.push_back({entry.folder == 0 ? "" : folders_.front(),
                              folders_[static_cast<std::size_t>(entry.folder)], entry.name,
                              static_cast<Count>(entry.time & INT64_MAX),
                              static_cast<Count>(entry.bytes & INT64_MAX)});
  }

  /// Version 5 lists the meaning and the form of each field, and then the entries.
  template <class Add>
  void read_entries(Cursor& header, const Add& add) {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> fields(header.byte());
    for (auto& [meaning, form] : fields) {
      meaning = header.number();
      form = header.number();
    }
    for (std::uint64_t left = header.number(); left > 0 && !fields.empty(); --left) {
      Entry entry;
      for (const auto& [meaning, form] : fields) {
        read_field(header, meaning, form, entry);
      }
      add(entry);
    }
  }

  void read_field(Cursor& header, std::uint64_t meaning, std::uint64_t form, Entry& entry) const {
    enum Meaning : std::uint8_t { path = 1, folder = 2, time = 3, size = 4 };
    std::uint64_t value = 0;
    switch (form) {
    case 0x05: value = header.fixed(2); break;
    case 0x06: value = header.fixed(4); break;
    case 0x07: value = header.fixed(8); break;
    case 0x0b: value = header.byte(); break;
    case 0x0f: value = header.number(); break;
    case 0x09: header.take(header.number()); break;
    case 0x1e: header.take(16); break;
    case 0x08: // Text in place. It can be a whole source file.
      if (meaning == path) {
        entry.name = header.text();
      }
      while (meaning != path && header.byte() != 0) {
      }
      break;
    case 0x1f: // An offset into `.debug_line_str`.
      value = target_at(header.position()).value_or(CodeAddress{}).address;
      value += header.fixed(offset_bytes_);
      entry.name = meaning == path ? Cursor::path_at(names_, value) : entry.name;
      break;
    default: throw Error("its list of files has the unknown form " + std::to_string(form));
    }
    entry.folder = meaning == folder ? value : entry.folder;
    entry.time = meaning == time ? value : entry.time;
    entry.bytes = meaning == size ? value : entry.bytes;
  }

  [[nodiscard]] std::optional<CodeAddress> target_at(std::uint64_t position) const {
    const auto found = targets_->find(position);
    return found != targets_->end() ? std::optional(found->second) : std::nullopt;
  }

  void start_sequence() {
    first_row_ = tables_->rows.size();
    place_ = {};
    placed_ = false;
    file_ = 1;
    line_ = 1;
    context_ = 0;
  }

  void emit() {
    std::vector<LineRow>& rows = tables_->rows;
    const std::uint64_t earlier = rows.size() - first_row_;
    const std::uint64_t file = file_ - (version_ >= 5 ? 0 : 1);
    if (context_ > earlier || rows.size() >= LineRow::none ||
        (earlier > 0 && place_.address < rows.back().address)) {
      throw Error("its rows are out of order");
    }
    const bool known = file < tables_->files.size() - first_file_ && line_ <= INT_MAX;
    rows.push_back(
        {place_.address, known ? static_cast<std::uint32_t>(first_file_ + file) : 0,
         known ? static_cast<int>(line_) : 0,
         context_ == 0 ? LineRow::none : static_cast<std::uint32_t>(first_row_ + context_ - 1)});
  }

  void end_sequence() {
    std::vector<LineRow>& rows = tables_->rows;
    if (placed_ && rows.size() > first_row_) {
      tables_->sequences.push_back({{place_.section, rows[first_row_].address},
                                    place_.address,
                                    static_cast<std::uint32_t>(first_row_),
                                    static_cast<std::uint32_t>(rows.size() - first_row_)});
    } else {
      rows.resize(first_row_);
    }
    start_sequence();
  }

  void extended(Cursor& program) {
    enum Opcode : std::uint8_t { end = 1, set_address = 2, inlined_at = 0x90 };
    const std::uint64_t length = program.number();
    Cursor operands = program.take(length);
    const std::uint8_t opcode = operands.byte();
    if (opcode == end) {
      end_sequence();
    } else if (opcode == set_address) {
      const std::optional<CodeAddress> target = target_at(operands.position());
      placed_ = target || targets_->empty();
      place_ = target.value_or(CodeAddress{});
      place_.address += operands.fixed(length - 1);
    } else if (opcode == inlined_at) {
      context_ = operands.number();
    }
  }

  void step(Cursor& program) {
    const std::uint8_t opcode = program.byte();
    const std::size_t first_special = operand_counts_.size();
    if (opcode >= first_special) {
      place_.address += (opcode - first_special) / line_range_ * address_step_;
      line_ += line_base_ + ((opcode - first_special) % line_range_);
      emit();
      return;
    }
    switch (opcode) {
    case 0: extended(program); break;
    case 1: emit(); break;
    case 2: place_.address += program.number() * address_step_; break;
    case 3: line_ += program.number(true); break;
    case 4: file_ = program.number(); break;
    case 8: place_.address += (255 - first_special) / line_range_ * address_step_; break;
    case 9: place_.address += program.fixed(2); break;
    default:
      for (int left = operand_counts_[opcode]; left > 0; --left) {
        program.number();
      }
    }
  }

  LineTables* tables_;
  Bytes names_;
  const Targets* targets_;
  std::size_t first_file_;

  std::uint64_t version_ = 0;
  std::uint64_t offset_bytes_ = 4;
  std::uint64_t address_step_ = 1;
  std::uint64_t line_base_ = 0; ///< Lines are in two's complement, so that damage cannot overflow.
  std::uint64_t line_range_ = 1;
  std::vector<std::uint8_t> operand_counts_;
  std::vector<std::string_view> folders_;

  std::size_t first_row_ = 0;
  CodeAddress place_;
  bool placed_ = false;
  std::uint64_t file_ = 1;
  std::uint64_t line_ = 1;
  std::uint64_t context_ = 0;
};

/// A line table does not mark these, so they are known by where packages put them.
bool is_system_header(std::string_view whole) {
  constexpr std::size_t longest = 300;
  const std::string path =
      replace_all(whole.substr(whole.size() - std::min(whole.size(), longest)), "\\", "/");
  const bool of_toolchain =
      contains_any(path, {"/usr/include/", "/usr/lib/", "/lib/clang/", "/include/c++/",
                          "/usr/local/cuda", "-linux/include/", "/NVIDIA GPU Computing Toolkit/",
                          "-packages/nvidia/", "/opt/rocm", "/include/hip/"});
  const bool of_framework =
      last_parts(path, 1, "/").starts_with("Kokkos_") ||
      contains_any(path,
                   {"/include/cccl/", "/include/cuda/std/", "/cub/cub/", "/include/cub/",
                    "/thrust/thrust/", "/include/thrust/", "/include/rocprim/", "/include/desul/",
                    "/mdspan/include/", "/include/RAJA/", "/include/camp/"});
  return (of_toolchain || of_framework) &&
         !ends_with_any(path, {".cu", ".hip", ".cpp", ".cc", ".cxx", ".py"});
}

} // namespace

std::string LineFile::path() const {
  std::string whole(name);
  for (const std::string_view outer : {folder, base}) {
    if (!outer.empty() && !os::is_absolute(whole)) {
      whole.insert(0, std::string(outer) + (outer.ends_with('/') ? "" : "/"));
    }
  }
  return whole;
}

LineTable::LineTable(const ElfFile& file, const ElfSection& section) {
  if ((section.flags & elf::flag_compressed) != 0) {
    throw Error("it is compressed; build without -gz");
  }
  const ElfSection* names = file.find_debug_section(".debug_line_str");
  const Bytes name_bytes = names != nullptr ? file.read(*names, names_buffer_) : Bytes();
  const Targets targets = relocation_targets(file, section);
  for (Cursor units(file.read(section, program_buffer_), 0); !units.done();) {
    UnitReader(tables_, name_bytes, targets).read(units);
  }
  std::ranges::stable_sort(tables_.sequences, {}, &LineSequence::start);
  users_files_.resize(tables_.files.size());
}

std::span<const LineRow> LineTable::rows_around(CodeAddress place) const {
  const auto after = std::ranges::upper_bound(tables_.sequences, place, {}, &LineSequence::start);
  if (after == tables_.sequences.begin()) {
    return {};
  }
  const LineSequence& sequence = *(after - 1);
  return sequence.start.section == place.section && place.address < sequence.end
             ? std::span(tables_.rows).subspan(sequence.first_row, sequence.row_count)
             : std::span<const LineRow>();
}

std::vector<const LineRow*> LineTable::chain_at(CodeAddress place) const {
  std::vector<const LineRow*> chain;
  const std::span<const LineRow> rows = rows_around(place);
  if (rows.empty()) {
    return chain;
  }
  // Of several rows at one address, the last is the instruction's, and the others are calls.
  const LineRow* row = &*(std::ranges::upper_bound(rows, place.address, {}, &LineRow::address) - 1);
  for (int depth = 0; row != nullptr; ++depth) {
    if (depth == limits::inlining) {
      throw Error("calls are inlined more than " + std::to_string(depth) + " deep");
    }
    if (row->line > 0) {
      chain.push_back(row);
    }
    row = row->caller != LineRow::none ? &tables_.rows[row->caller] : nullptr;
  }
  return chain;
}

SourceLine LineTable::line_of(const LineRow& row) const {
  const LineFile& file = tables_.files.at(row.file);
  return {.file = file.path(), .line = row.line, .file_bytes = file.bytes, .file_time = file.time};
}

bool LineTable::is_users(const LineRow& row) const {
  std::optional<bool>& known = users_files_.at(row.file);
  if (!known) {
    known = !is_system_header(tables_.files[row.file].path());
  }
  return *known;
}

void LineTable::locate(CodeAddress start, Kernel& kernel) const {
  constexpr std::ptrdiff_t most_rows = 4096; // So that kernels which overlap cost little.
  const std::span<const LineRow> rows = rows_around(start);
  const auto first = std::ranges::lower_bound(rows, start.address, {}, &LineRow::address);
  const auto bytes = static_cast<std::uint64_t>(kernel.code_bytes.value_or(1));
  for (auto row = first; row != rows.end() && row - first < most_rows &&
                         row->address - start.address < bytes && !kernel.source_line;
       ++row) {
    kernel.has_lines = kernel.has_lines || row->line > 0;
    if (row->line > 0 && is_users(*row)) {
      kernel.source_file = line_of(*row).file;
      kernel.source_line = row->line;
    }
  }
}

void with_line_table(const ElfFile& file, const std::string& name, std::span<Kernel> kernels,
                     Sink& sink, const std::function<void(const LineTable&)>& use) {
  try {
    if (const ElfSection* section = kernels.empty() || sink.options().pool
                                        ? nullptr
                                        : file.find_debug_section(".debug_line")) {
      use(LineTable(file, *section));
    }
  } catch (const Error& error) {
    for (Kernel& kernel : kernels) {
      kernel.source_file.clear();
      kernel.source_line.reset();
      kernel.has_lines = false;
      kernel.local_memory.clear();
    }
    sink.diagnose(
        Severity::warning, "no_source_lines", name,
        std::string("a line table cannot be read, so its kernels have no source lines: ") +
            error.what());
  }
}

} // namespace warpfit::detail
