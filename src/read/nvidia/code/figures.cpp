// Code is read only where a record calls for it, since a library has gigabytes of it.
#include "read/line_table.hpp"
#include "read/nvidia/code/flow.hpp"
#include "read/nvidia/code/instruction.hpp"
#include "support/lists.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <tuple>

namespace warpfit::detail {
namespace {

constexpr int all_columns = 512;

/// The opcodes that were seen between a UMOV and its use, and whose destination is no uniform
/// register: MOV, IMAD, HFMA2, S2R and LDC.
constexpr auto vector_writes =
    std::to_array<std::uint32_t>({0x202, 0x802, 0x224, 0x424, 0x824, 0x431, 0x435, 0x919, 0xb82});

/// `tcgen05.alloc` takes its columns, in units of 32, from a uniform register. A constant count is
/// moved there shortly before. That is a habit of the compiler's, so any doubt gives nothing.
std::optional<int> columns_allocated_at(Bytes code, std::uint64_t offset) {
  constexpr std::uint64_t window = 32 * instruction_bytes;
  const std::uint32_t source = Instruction(code, offset).bits(32, 8);
  for (std::uint64_t back = instruction_bytes; back <= std::min(window, offset);
       back += instruction_bytes) {
    const Instruction earlier(code, offset - back);
    if (earlier.destination() == source &&
        std::ranges::count(vector_writes, earlier.bits(0, 12)) == 0) {
      const std::uint32_t units = earlier.bits(32, 32);
      const bool constant = earlier.opcode() == Opcode::umov_constant && !earlier.guarded();
      return constant && units >= 1 && units <= all_columns / 32
                 ? std::optional(static_cast<int>(32 * units))
                 : std::nullopt;
    }
  }
  return std::nullopt;
}

/// What `setmaxnreg` and `tcgen05.alloc` ask for.
struct Requests {
  std::optional<int> raised;
  std::optional<int> lowered;
  std::vector<std::optional<int>> columns; ///< One for each attempt to allocate.

  void raise(int count) { raised = std::max(count, raised.value_or(count)); }
  void lower(int count) { lowered = std::min(count, lowered.value_or(count)); }

  void add(Bytes code) {
    enum Direction : std::uint8_t { down = 1, up = 2 };
    const auto asks = has_opcode<Opcode::tensor_memory_alloc, Opcode::usetmaxreg>;
    for_each_matching(code, asks, [&](std::uint64_t at) {
      const Instruction instruction(code, at);
      if (instruction.opcode() == Opcode::tensor_memory_alloc) {
        columns.push_back(columns_allocated_at(code, at));
      } else if (instruction.bits(72, 2) == up) {
        raise(static_cast<int>(instruction.bits(32, 9)));
      } else if (instruction.bits(72, 2) == down) {
        lower(static_cast<int>(instruction.bits(32, 9)));
      }
    });
  }

  /// One allocation is an attempt, and another in a loop that waits. Several allocations may or
  /// may not be held at once, so they have no known sum unless one takes everything.
  [[nodiscard]] std::optional<int> constant_columns() const {
    if (std::ranges::count(columns, std::optional(all_columns)) > 0) {
      return all_columns;
    }
    return columns.size() == 2 && columns.front() == columns.back() ? columns.front()
                                                                    : std::nullopt;
  }
};

class FigureReader {
public:
  FigureReader(CubinFunctions& functions, const NvidiaTarget& target)
      : functions_(&functions), target_(target), spills_(functions.size()) {}

  void add_requests(std::uint32_t index, Kernel& kernel) {
    Requests requests;
    bool complete = true;
    for (const std::uint32_t reached : functions_->reachable_from(index)) {
      const CubinFunction& function = functions_->at(reached);
      kernel.reconfigures_registers |= function.reconfigures_registers;
      kernel.uses_tensor_memory |= function.uses_tensor_memory;
      complete = complete && !function.calls_unknown;
      // Compilers that do not list spills do not flag `setmaxnreg` either.
      const bool unflagged = target_.suffix == 'a' && !lists_spills(function);
      if (function.reconfigures_registers || function.uses_tensor_memory || unflagged) {
        requests.add(functions_->code_of(function));
      }
    }
    kernel.reconfigures_registers |= requests.raised || requests.lowered;
    if (complete) {
      kernel.raised_registers = requests.raised;
      kernel.lowered_registers = requests.lowered;
      kernel.tensor_memory_columns = requests.constant_columns();
    }
  }

  void add_spills(std::uint32_t index, Kernel& kernel) {
    Spills total;
    for (const std::uint32_t reached : functions_->reachable_from(index)) {
      const CubinFunction& function = functions_->at(reached);
      std::optional<Spills>& own = spills_[reached];
      if (!own) {
        own = spills_of(*functions_, function, target_.sm);
      }
      total.store_bytes += own->store_bytes;
      total.load_bytes += own->load_bytes;
      total.exact = total.exact && own->exact && !function.calls_unknown;
    }
    if (total.exact) {
      kernel.spill_bytes = total.store_bytes;
      kernel.spill_load_bytes = total.load_bytes;
    } else if (total.store_bytes > 0) {
      kernel.least_spill_bytes = total.store_bytes;
    }
  }

  void add_stack(std::uint32_t index, std::optional<bool> frame_pointer, Kernel& kernel) {
    const CubinFunction& own = functions_->at(index);
    kernel.calls_nothing = own.callees.empty() && !own.calls_unknown;
    if (target_.sm < first_decoded_sm || !kernel.stack_bytes) {
      return;
    }
    for (const std::uint32_t reached : functions_->reachable_from(index)) {
      // Until it is linked, the kernel's figure is for its own frame alone.
      const Count counted =
          reached != index && kernel.provisional ? largest_count : *kernel.stack_bytes;
      kernel.dynamic_stack |=
          outgrows_stack(*functions_, functions_->at(reached), counted, frame_pointer);
    }
    if (kernel.dynamic_stack && kernel.stack_bytes == 0) {
      kernel.stack_bytes.reset();
    }
  }

private:
  CubinFunctions* functions_;
  NvidiaTarget target_;
  std::vector<std::optional<Spills>> spills_;
};

/// The functions that `function` names in an instruction that is in a loop.
std::vector<std::uint32_t> callees_in_loops(CubinFunctions& functions,
                                            const CubinFunction& function,
                                            const std::vector<bool>& in_loop) {
  std::vector<std::uint32_t> found;
  for (const ElfSection* table : function.relocations) {
    functions.charge(table->size);
    for (const ElfRelocation& relocation : read_relocations(functions.cubin(), *table)) {
      const std::uint32_t callee = functions.of_symbol(relocation.symbol);
      const std::uint64_t index = relocation.offset / instruction_bytes;
      // It names itself for the address that a call returns to.
      if (callee != CubinFunctions::none && functions.at(callee).section != function.section &&
          index < in_loop.size() && in_loop[static_cast<std::size_t>(index)]) {
        found.push_back(callee);
      }
    }
  }
  return found;
}

/// Where in the source a kernel uses local memory.
class SiteFinder {
public:
  /// Both must outlive this.
  SiteFinder(CubinFunctions& functions, const LineTable& lines, int sm)
      : functions_(&functions), lines_(&lines), sm_(sm) {}

  /// Those of the function and its callees, in the order of `Kernel::local_memory`.
  std::vector<LocalMemorySite> sites_of(std::uint32_t kernel) {
    const std::vector<std::uint32_t> reached = functions_->reachable_from(kernel);
    std::set<std::uint32_t> looped; // Whatever is called from a loop, however indirectly.
    for (const std::uint32_t function : reached) {
      functions_->charge(uses_in(function).called_in_loops.size());
      for (const std::uint32_t callee : uses_in(function).called_in_loops) {
        if (!looped.contains(callee)) {
          const std::vector<std::uint32_t>& below = functions_->reachable_from(callee);
          looped.insert(below.begin(), below.end());
        }
      }
    }

    using Lines = std::vector<std::pair<std::uint32_t, int>>;
    std::map<std::tuple<LocalMemoryKind, bool, Lines>, std::size_t> places;
    std::vector<LocalMemorySite> sites;
    for (const std::uint32_t function : reached) {
      for (const Use& use : uses_in(function).accesses) {
        auto chain = lines_->chain_at({functions_->at(function).section, use.offset});
        functions_->charge(instruction_bytes + chain.size());
        // Behind a launcher, the outermost calls are the framework's.
        const auto own = std::ranges::find_if(chain.rbegin(), chain.rend(),
                                              [&](auto* row) { return lines_->is_users(*row); });
        chain.erase(own != chain.rend() ? own.base() : chain.end(), chain.end());
        Lines lines;
        for (const LineRow* row : chain) {
          lines.emplace_back(row->file, row->line);
        }
        const bool in_loop = use.in_loop || looped.contains(function);
        const auto [place, is_new] =
            places.try_emplace({use.kind, in_loop, std::move(lines)}, sites.size());
        LocalMemorySite& site = is_new ? sites.emplace_back(new_site(chain)) : sites[place->second];
        site.kind = use.kind;
        site.in_loop = in_loop;
        (use.stores ? site.store_bytes : site.load_bytes) += use.bytes;
      }
    }
    sort_stably(sites, std::greater<>(), [](const LocalMemorySite& site) {
      return std::pair(site.in_loop, site.store_bytes + site.load_bytes);
    });
    return sites;
  }

private:
  struct Use {
    std::uint64_t offset = 0;
    LocalMemoryKind kind = LocalMemoryKind::spill;
    bool stores = false;
    int bytes = 0;
    bool in_loop = false;
  };

  struct Uses {
    std::vector<Use> accesses;
    std::vector<std::uint32_t> called_in_loops; ///< Other functions.
  };

  const Uses& uses_in(std::uint32_t index) {
    const auto [entry, is_new] = uses_.try_emplace(index);
    Uses& uses = entry->second;
    const CubinFunction& function = functions_->at(index);
    if (!is_new || (!function.has_frame && !function.has_spill_record && function.copies.empty() &&
                    function.callees.empty())) {
      return uses;
    }
    const Bytes code = functions_->code_of(function);
    const std::vector<bool> in_loop = instructions_in_loops({code, function, sm_});
    const std::vector<std::uint32_t> listed = listed_spills(function);
    for (std::size_t at = 0; at < in_loop.size(); ++at) {
      const std::uint64_t offset = at * instruction_bytes;
      const std::optional<MemoryAccess> access = Instruction(code, offset).access();
      const bool spills = access && std::ranges::binary_search(listed, offset);
      if (access && (spills || !access->shared)) {
        const auto local = spills ? LocalMemoryKind::spill : LocalMemoryKind::other;
        uses.accesses.push_back({offset, access->shared ? LocalMemoryKind::shared_spill : local,
                                 access->stores, access->bytes, in_loop[at]});
      }
    }
    uses.called_in_loops = callees_in_loops(*functions_, function, in_loop);
    return uses;
  }

  LocalMemorySite new_site(const std::vector<const LineRow*>& chain) {
    LocalMemorySite site;
    for (const LineRow* row : std::views::reverse(chain)) {
      SourceLine place = lines_->line_of(*row);
      functions_->charge(place.file.size() + sizeof(place));
      (site.line ? site.inlined_from.emplace_back() : site) = std::move(place);
    }
    return site;
  }

  CubinFunctions* functions_;
  const LineTable* lines_;
  int sm_;
  std::map<std::uint32_t, Uses> uses_;
};

} // namespace

void add_code_figures(CubinFunctions& functions, const NvidiaTarget& target,
                      std::span<const std::uint32_t> sections, std::span<Kernel> kernels,
                      const std::string& file, Sink& sink) {
  std::string damage;
  const auto attempt = [&](const auto& work) {
    try {
      work();
      return true;
    } catch (const Error& error) {
      damage = error.what();
      return false;
    }
  };
  std::optional<bool> frame_pointer;
  std::vector<bool> sound(kernels.size(), attempt([&] {
                            functions.connect();
                            if (!sink.options().pool) {
                              frame_pointer = has_frame_pointer(functions.cubin());
                            }
                          }));
  FigureReader reader(functions, target);
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    const std::uint32_t function = functions.in_section(sections[index]);
    sound[index] = sound[index] && attempt([&] {
                     reader.add_requests(function, kernels[index]);
                     if (!sink.options().pool) {
                       reader.add_spills(function, kernels[index]);
                       reader.add_stack(function, frame_pointer, kernels[index]);
                     }
                     functions.find_largest_callee(function, kernels[index]);
                   });
  }
  if (!damage.empty()) {
    sink.diagnose(Severity::warning, "spills_not_read", file,
                  "the spills of some " + target.name() + " code are unknown: " + damage);
  }
  with_line_table(functions.cubin(), file, kernels, sink, [&](const LineTable& lines) {
    SiteFinder finder(functions, lines, target.sm);
    for (std::size_t index = 0; index < kernels.size(); ++index) {
      Kernel& kernel = kernels[index];
      lines.locate({sections[index], 0}, kernel);
      if (sound[index] && kernel.has_lines && target.sm >= first_decoded_sm) {
        kernel.local_memory = finder.sites_of(functions.in_section(sections[index]));
      }
    }
  });
}

} // namespace warpfit::detail
