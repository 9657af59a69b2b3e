// A cubin's functions: what its records say of each one's code, which calls which, and the figures
// that only the code can give.
#pragma once

#include "read/elf.hpp"
#include "read/reader.hpp"
#include "vendor/nvidia/target.hpp"

namespace warpfit::detail {

// The attribute records of a cubin's `.nv.info` sections. A record is a format byte, a code byte
// and 16 bits, which are the value or the length of what follows.

/// NVIDIA's tools print these with the prefix EIATTR_.
enum class Attribute : std::uint8_t {
  max_threads = 0x05,
  reqntid = 0x10,
  frame_size = 0x11,
  min_stack_size = 0x12,
  maxreg_count = 0x1b,
  regcount = 0x2f,
  indirect_branch_targets = 0x34,
  cuda_api_version = 0x37,
  cta_per_cluster = 0x3d,
  explicit_cluster = 0x3e,
  max_cluster_rank = 0x3f,
  num_barriers = 0x4c,
  tcgen05_1cta_used = 0x51,
  tcgen05_2cta_used = 0x52,
  reg_reconfig = 0x54,
  annotations = 0x55,
  blocks_are_clusters = 0x5b,
};

struct AttributeRecord {
  std::uint8_t code = 0;
  std::uint16_t value = 0;
  Bytes payload;
};

template <class Visit>
void for_each_record(Bytes records, const Visit& visit) {
  enum Format : std::uint8_t { flag = 1, byte = 2, half = 3, sized = 4 };
  for (std::uint64_t offset = 0; offset < records.size();) {
    const Bytes head = records.slice(offset, 4, "an attribute record");
    const std::uint8_t format = head.u8(0);
    if (format < flag || format > sized) {
      throw Error("damaged cubin: an attribute record has the unknown format " +
                  std::to_string(format));
    }
    AttributeRecord record = {.code = head.u8(1), .value = head.u16(2)};
    if (format == byte) {
      record.value = head.u8(2);
    } else if (format == sized) {
      record.payload = records.slice(offset + 4, record.value, "an attribute record");
    }
    visit(record);
    offset += 4 + record.payload.size();
  }
}

struct OpenCubin {
  explicit OpenCubin(const Blob& data) : elf(data), outline(data) {}

  ElfFile elf;
  Blob outline; ///< The same bytes, or a `CodeOutline` of them where that is cheaper to read.
};

/// Offsets in a text section.
struct CodeRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// The code of one text section. Without -rdc or -G, a kernel's has a copy of each of its callees.
struct CubinFunction {
  std::uint32_t section = 0;
  bool is_kernel = false;
  std::uint32_t symbol = 0;
  int registers = 0;         ///< 0 for a kernel.
  std::uint32_t toolkit = 0; ///< Of its compiler: 128 is 12.8. 0 if that is not recorded.
  bool has_frame = true;     ///< Unless its records say that it is empty.
  bool frame_recorded = false;
  bool reconfigures_registers = false;
  bool uses_tensor_memory = false;
  bool has_spill_record = false;
  std::vector<std::uint32_t> spill_record; ///< This and the next are their records' words.
  std::vector<std::uint32_t> jump_tables;
  std::vector<CodeRange> copies;   ///< The callees inside it that the program's source has.
  std::vector<CodeRange> routines; ///< Those that ptxas supplies, such as for division.

  std::vector<std::uint32_t> callees; ///< Other functions, by index.
  bool calls_unknown = false;         ///< Through a pointer, or into another object.
  std::vector<const ElfSection*> relocations;
};

/// Filled while a cubin is read, symbols first. Functions are numbered as they come.
class CubinFunctions {
public:
  static constexpr std::uint32_t none = UINT32_MAX;

  /// Both must outlive this.
  CubinFunctions(const OpenCubin& cubin, const ElfSymbols& symbols);

  /// `symbol` is a function's.
  void add_symbol(std::size_t index, const ElfSymbol& symbol, bool is_kernel);
  void add_record(std::uint32_t text_section, const AttributeRecord& record);
  void add_frame(std::uint32_t symbol, std::uint32_t bytes);
  void add_registers(std::uint32_t symbol, std::uint32_t count);
  /// After the symbols: reads the call graph.
  void connect();

  [[nodiscard]] const ElfFile& cubin() const { return *cubin_; }
  [[nodiscard]] std::size_t size() const { return functions_.size(); }
  [[nodiscard]] const CubinFunction& at(std::uint32_t index) const { return functions_.at(index); }
  [[nodiscard]] std::string_view name_of(const CubinFunction& function) const {
    return symbols_->name(symbols_->at(function.symbol));
  }
  [[nodiscard]] std::uint32_t in_section(std::uint32_t section) const {
    return section < by_section_.size() ? by_section_[section] : none;
  }
  [[nodiscard]] std::uint32_t of_symbol(std::uint32_t symbol) const {
    return symbol < by_symbol_.size() ? by_symbol_[symbol] : none;
  }

  /// `first`, and every function that it can call. The result lasts until the next call.
  const std::vector<std::uint32_t>& reachable_from(std::uint32_t first);

  /// Sets `callee` and `callee_registers`, for the kernel whose function is `index`.
  void find_largest_callee(std::uint32_t index, Kernel& kernel);

  /// The code, or a range of it. The result lasts until the next call.
  Bytes code_of(const CubinFunction& function, CodeRange range = {0, UINT64_MAX});
  /// The same, but all may be zero except local accesses, returns and moves of the stack pointer.
  Bytes outline_of(const CubinFunction& function, CodeRange range = {0, UINT64_MAX});

  /// Counts work, and throws `Error` once it is more than any real cubin of this size needs.
  void charge(std::uint64_t steps);

private:
  Blob text_of(const CubinFunction& function, CodeRange range);
  void read_call_graph(const ElfSection& section);
  void add_call(CubinFunction& caller, std::uint32_t callee_symbol);

  const ElfFile* cubin_;
  const Blob* outline_;
  const ElfSymbols* symbols_;
  std::vector<CubinFunction> functions_;
  std::vector<std::uint32_t> by_section_;
  std::vector<std::uint32_t> by_symbol_;
  std::vector<std::uint32_t> address_taken_; ///< The functions that a pointer can call.
  bool has_outside_callees_ = false;         ///< A function is neither a kernel nor inside one.
  std::vector<std::uint32_t> reached_;
  std::vector<bool> is_reached_;
  Buffer buffer_;
  std::uint64_t steps_left_;
};

/// Spill bytes as `ptxas -v` prints them.
struct Spills {
  Count store_bytes = 0;
  Count load_bytes = 0;
  bool exact = true; ///< Otherwise there can be more.
};

/// Whether the function's compiler listed its spills, so that no record means none.
bool lists_spills(const CubinFunction& function);

/// The offsets of the instructions that spill, rising.
std::vector<std::uint32_t> listed_spills(const CubinFunction& function);

/// Those of its own section. Throws `Error` for a damaged record.
Spills spills_of(CubinFunctions& functions, const CubinFunction& function, int sm);

/// Whether any kernel may have one. Empty if the cubin does not say.
std::optional<bool> has_frame_pointer(const ElfFile& cubin);

/// Whether the code of its own section needs more stack than the `counted` bytes.
bool outgrows_stack(CubinFunctions& functions, const CubinFunction& function, Count counted,
                    std::optional<bool> frame_pointer);

/// Sets the spills, a stack that was not counted, the register pool, the tensor-memory columns and
/// the source lines of `kernels`, whose text is in `sections`. Damage leaves those unknown, with a
/// warning about `file`.
void add_code_figures(CubinFunctions& functions, const NvidiaTarget& target,
                      std::span<const std::uint32_t> sections, std::span<Kernel> kernels,
                      const std::string& file, Sink& sink);

} // namespace warpfit::detail
