// A callee that was copied into a kernel's section has a symbol `$KERNEL$CALLEE` there. Calls
// between sections are in `.nv.callgraph`, as pairs of symbols. A pair (0, -N) starts its list N:
// list 1 has the direct calls, list 2 the functions whose address is taken, and list 3 those that
// call through a pointer.
#include "names/stable.hpp"
#include "read/nvidia/code/code.hpp"
#include "read/nvidia/code/instruction.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace warpfit::detail {
namespace {

constexpr std::uint32_t section_call_graph = 0x70000001;

/// What the driver supplies, and no object ever defines.
constexpr auto system_calls =
    std::to_array<std::string_view>({"vprintf", "malloc", "free", "__assertfail"});

void append_words(Bytes payload, std::vector<std::uint32_t>& words) {
  for (std::uint64_t offset = 0; payload.has(offset, 4); offset += 4) {
    words.push_back(payload.u32(offset));
  }
}

} // namespace

CubinFunctions::CubinFunctions(const OpenCubin& cubin, const ElfSymbols& symbols)
    : cubin_(&cubin.elf), outline_(&cubin.outline), symbols_(&symbols),
      by_section_(cubin.elf.sections().size(), none),
      by_symbol_(static_cast<std::size_t>(symbols.size()), none),
      steps_left_(table_bytes(cubin.elf.data().size(), limits::code_work)) {
  functions_.reserve(by_section_.size() / 4); // Each has at least three sections, and often four.
}

void CubinFunctions::add_symbol(std::size_t index, const ElfSymbol& symbol, bool is_kernel) {
  if (symbol.section == 0 || symbol.section >= by_section_.size()) {
    has_outside_callees_ = has_outside_callees_ || cubin_->header().type == elf::type_relocatable;
    return;
  }
  std::uint32_t& found = by_section_[symbol.section];
  if (found == none) {
    found = static_cast<std::uint32_t>(functions_.size());
    functions_.emplace_back().section = symbol.section;
  }
  by_symbol_.at(index) = found;
  CubinFunction& function = functions_[found];
  function.is_kernel = function.is_kernel || is_kernel;
  if (symbol.value != 0) {
    (symbols_->name_starts_with(symbol, "$__internal_") ? function.routines : function.copies)
        .push_back({symbol.value, symbol.value + symbol.size});
  } else {
    function.symbol = static_cast<std::uint32_t>(index);
    has_outside_callees_ = has_outside_callees_ || !is_kernel;
  }
}

void CubinFunctions::add_record(std::uint32_t text_section, const AttributeRecord& record) {
  CubinFunction& function = functions_.at(in_section(text_section));
  switch (static_cast<Attribute>(record.code)) {
  case Attribute::cuda_api_version:
    function.toolkit = record.payload.has(0, 4) ? record.payload.u32(0) : 0;
    break;
  case Attribute::annotations:
    function.has_spill_record = true;
    append_words(record.payload, function.spill_record);
    break;
  case Attribute::indirect_branch_targets:
    append_words(record.payload, function.jump_tables);
    break;
  case Attribute::tcgen05_1cta_used:
  case Attribute::tcgen05_2cta_used: function.uses_tensor_memory = true; break;
  case Attribute::reg_reconfig: function.reconfigures_registers = true; break;
  default: break;
  }
}

void CubinFunctions::add_frame(std::uint32_t symbol, std::uint32_t bytes) {
  if (const std::uint32_t index = of_symbol(symbol); index != none) {
    CubinFunction& function = functions_[index];
    function.has_frame = bytes != 0 || (function.frame_recorded && function.has_frame);
    function.frame_recorded = true;
  }
}

void CubinFunctions::add_registers(std::uint32_t symbol, std::uint32_t count) {
  if (const std::uint32_t index = of_symbol(symbol); index != none && count <= UINT16_MAX) {
    functions_[index].registers = static_cast<int>(count);
  }
}

void CubinFunctions::find_largest_callee(std::uint32_t index, Kernel& kernel) {
  if (!has_outside_callees_ || kernel.debug_build) {
    return;
  }
  std::vector<std::uint32_t> callees = reachable_from(index);
  if (std::ranges::any_of(callees, [&](std::uint32_t one) { return at(one).calls_unknown; })) {
    charge(address_taken_.size());
    // Linking gives the kernel the registers of all that the pointer may call, so the rest are not.
    std::ranges::copy_if(address_taken_, std::back_inserter(callees),
                         [&](std::uint32_t one) { return at(one).registers <= kernel.registers; });
  }
  for (const std::uint32_t callee : callees) {
    if (at(callee).registers > kernel.callee_registers.value_or(0)) {
      const std::string_view name = name_of(at(callee));
      charge(name.size());
      // `NAME$1` is a copy that was compiled with the kernel, and so keeps to its bounds.
      if (!contains(name, "$")) {
        kernel.callee = portable_name(name);
        kernel.callee_registers = at(callee).registers;
      }
    }
  }
}

void CubinFunctions::connect() {
  is_reached_.assign(functions_.size(), false);
  if (!has_outside_callees_) {
    return;
  }
  for (const ElfSection& section : cubin_->sections()) {
    if (elf::holds_relocations(section.type) && in_section(section.info) != none) {
      functions_[in_section(section.info)].relocations.push_back(&section);
    }
  }
  if (const ElfSection* graph = cubin_->find_type(section_call_graph)) {
    read_call_graph(*graph);
    return;
  }
  for (CubinFunction& function : functions_) {
    function.calls_unknown = !function.relocations.empty(); // Every call has one.
  }
}

void CubinFunctions::read_call_graph(const ElfSection& section) {
  enum List : std::uint8_t { direct_calls = 1, addresses = 2, indirect_callers = 3 };
  const Bytes pairs = cubin_->read(section, buffer_);
  std::uint32_t list = 0;
  for (std::uint64_t offset = 0; pairs.has(offset, 8); offset += 8) {
    const std::uint32_t caller = of_symbol(pairs.u32(offset));
    if (pairs.u32(offset) == 0) {
      list = 0 - pairs.u32(offset + 4);
    } else if (caller != none && list == direct_calls) {
      add_call(functions_[caller], pairs.u32(offset + 4));
    } else if (caller != none && list == addresses) {
      address_taken_.push_back(caller);
    } else if (caller != none && list == indirect_callers) {
      functions_[caller].calls_unknown = true;
    }
  }
}

void CubinFunctions::add_call(CubinFunction& caller, std::uint32_t callee_symbol) {
  if (const std::uint32_t callee = of_symbol(callee_symbol); callee != none) {
    // A kernel that is launched from the device has threads of its own.
    if (!functions_[callee].is_kernel) {
      caller.callees.push_back(callee);
    }
  } else if (cubin_->header().type == elf::type_relocatable) {
    const ElfSymbol symbol = symbols_->at(callee_symbol);
    caller.calls_unknown =
        caller.calls_unknown || std::ranges::none_of(system_calls, [&](std::string_view name) {
          return symbols_->name_starts_with(symbol, std::string(name) + '\0');
        });
  }
}

const std::vector<std::uint32_t>& CubinFunctions::reachable_from(std::uint32_t first) {
  for (const std::uint32_t index : reached_) {
    is_reached_[index] = false;
  }
  reached_.assign(1, first);
  is_reached_.at(first) = true;
  for (std::size_t next = 0; next < reached_.size(); ++next) {
    const std::vector<std::uint32_t>& callees = functions_[reached_[next]].callees;
    charge(callees.size());
    for (const std::uint32_t callee : callees) {
      if (!is_reached_[callee]) {
        is_reached_[callee] = true;
        reached_.push_back(callee);
      }
    }
  }
  return reached_;
}

Blob CubinFunctions::text_of(const CubinFunction& function, CodeRange range) {
  const Blob text = cubin_->contents(cubin_->section(function.section));
  const std::uint64_t end = std::min(range.end, text.size());
  if (range.begin >= end) {
    return {};
  }
  charge(end - range.begin);
  return text.slice(range.begin, end - range.begin, "a function's code");
}

Bytes CubinFunctions::code_of(const CubinFunction& function, CodeRange range) {
  const Blob text = text_of(function, range);
  return text.empty() ? Bytes() : text.read_all(buffer_);
}

Bytes CubinFunctions::outline_of(const CubinFunction& function, CodeRange range) {
  const Blob text = text_of(function, range);
  if (text.empty()) {
    return {};
  }
  const std::uint64_t start = text.start_within(cubin_->data());
  return (start | text.size()) % instruction_bytes == 0
             ? outline_->read(start, text.size(), buffer_, "a function's code")
             : text.read_all(buffer_);
}

void CubinFunctions::charge(std::uint64_t steps) {
  if (steps > steps_left_) {
    throw Error("its functions overlap, or share too many callees");
  }
  steps_left_ -= steps;
}

} // namespace warpfit::detail
