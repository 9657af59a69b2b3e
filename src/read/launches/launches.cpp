// A kernel's launches are stated only when every reference to it is explained, and likewise every
// reference to its handle and its stubs.
#include "read/launches/launches.hpp"

#include "read/line_table.hpp"
#include "support/limits.hpp"
#include "support/lists.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <atomic>
#include <set>

namespace warpfit::detail::launches {
namespace {

/// All that is done with one registered address.
struct Uses {
  std::string_view name;
  std::vector<Address> subjects; ///< It, and all that stand in for it.
  std::vector<Finding> findings = {};
  std::vector<const Function*> untraced = {};
  bool is_followed = true;
  bool is_held = false;
};

class Analysis {
public:
  Analysis(const Image& image, int jobs, StackPolicy policy)
      : program_(image, jobs), jobs_(jobs), policy_(policy) {
    for (const Function& function : image.functions()) {
      most_work_ += limits::host_steps_per_byte * (function.end - function.start);
    }
  }

  /// One for each name and each address that is registered for it, in the order of the names.
  std::vector<Uses> find_kernels() {
    trace_all(program_.callers(Role::registers));
    std::vector<Address> addresses;
    for (const auto& [function, traced] : std::exchange(traces_, {})) {
      for (const Finding& finding : traced.findings) {
        if (finding.use == Use::registered) {
          registered_.emplace(name_at(finding.other), finding.subject);
          addresses.push_back(finding.subject);
        }
      }
    }
    program_.watch_kernels(addresses);
    std::vector<Uses> all;
    all.reserve(registered_.size());
    for (const auto& [name, address] : registered_) {
      all.push_back({name, {address}});
    }
    return all;
  }

  /// Tracing a function can show more stubs and handles, and so more functions to trace.
  void find_uses(std::vector<Uses>& all) {
    std::vector<const Function*> untraced;
    do {
      const bool is_first = untraced.empty();
      trace_all(std::exchange(untraced, {}));
      in_batches(all.size(), jobs_, [&](std::size_t index) {
        if (Uses& uses = all[index]; is_first || !uses.untraced.empty()) {
          uses = uses_so_far(uses.name, uses.subjects.front());
        }
      });
      for (const Uses& uses : all) {
        std::ranges::copy(uses.untraced, std::back_inserter(untraced));
      }
      sort_distinct(untraced);
    } while (!untraced.empty());
  }

private:
  void count_work(std::uint64_t steps) {
    work_ += steps;
    if (work_ > most_work_) {
      throw Error("it takes too long to follow");
    }
  }

  void trace_all(const std::vector<const Function*>& functions) {
    std::vector<Trace> traces(functions.size());
    parallel_for(batch_count(functions.size()), jobs_, [&](std::size_t batch) {
      CodeCache cache;
      for (std::size_t index = batch * batch_size;
           index < std::min(functions.size(), (batch + 1) * batch_size); ++index) {
        traces[index] = trace(program_, *functions[index], policy_, cache,
                              std::min(most_work_, limits::host_function_steps));
        count_work(traces[index].work);
      }
    });
    for (std::size_t index = 0; index < functions.size(); ++index) {
      traces_[functions[index]] = std::move(traces[index]);
    }
  }

  std::string name_at(Address address) {
    Buffer buffer;
    for (std::uint64_t length = 1024; length <= limits::mangled_bytes; length *= 4) {
      const std::string_view text = program_.image().read(address, length, buffer).text();
      count_work(text.size() / 16);
      if (before_zero(text).size() < length) {
        return std::string(before_zero(text));
      }
    }
    return "";
  }

  /// The functions to trace for code in `function`: itself, or those that it may be a part of.
  std::vector<const Function*> owners_of(const Function* function) {
    std::vector<const Function*> owners;
    if (function == nullptr || !function->is_part) {
      return function != nullptr ? std::vector{function} : owners;
    }
    for (const machine::Reference& jump : program_.references_to(function->start, function->end)) {
      count_work(1);
      const Function* owner = program_.image().function_at(jump.source);
      if (owner != nullptr && !owner->is_part) {
        owners.push_back(owner);
      }
    }
    sort_distinct(owners);
    return owners;
  }

  /// Adds the traces that have to do with `subject`.
  void add_traces(Address subject, Uses& uses, std::vector<const Trace*>& traces) {
    count_work(program_.references_to(subject, subject + 1).size());
    for (const Function* referrer : program_.referrers(subject)) {
      bool is_covered = false;
      for (const Function* owner : owners_of(referrer)) {
        if (const auto found = traces_.find(owner); found == traces_.end()) {
          uses.untraced.push_back(owner);
        } else {
          traces.push_back(&found->second);
          is_covered |= std::ranges::binary_search(found->second.functions, referrer);
          uses.is_followed &= !found->second.functions.empty();
        }
      }
      uses.is_followed &= is_covered;
    }
    sort_distinct(traces);
  }

  Uses uses_so_far(std::string_view name, Address kernel) {
    constexpr std::size_t most_subjects = 16;
    Uses uses{name, {kernel}};
    std::vector<const Trace*> traces;
    for (std::size_t next = 0; next < uses.subjects.size() && next < most_subjects; ++next) {
      add_traces(uses.subjects[next], uses, traces);
      uses.findings.clear();
      for (const Trace* traced : traces) {
        for (const Address subject : std::span(uses.subjects).first(next + 1)) {
          const auto about =
              std::ranges::equal_range(traced->findings, subject, {}, &Finding::subject);
          count_work(1 + about.size());
          uses.findings.insert(uses.findings.end(), about.begin(), about.end());
        }
      }
      for (const Finding& finding : uses.findings) {
        if (finding.use == Use::stood_in_for && uses.subjects.size() <= most_subjects) {
          add_once(uses.subjects, finding.other);
        }
      }
      uses.is_held |= program_.is_held(uses.subjects[next]);
    }
    uses.is_followed &=
        program_.image().section_at(kernel) != nullptr && uses.subjects.size() <= most_subjects;
    return uses;
  }

  Program program_;
  int jobs_;
  StackPolicy policy_;
  std::uint64_t most_work_ = limits::host_function_steps / 16;
  std::atomic<std::uint64_t> work_ = 0;
  std::set<std::pair<std::string, Address>> registered_;
  std::map<const Function*, Trace> traces_;
};

/// A launch in a loop is noted twice: with its first values, and once the loop has made some of
/// them unknown. Only the second counts.
bool is_superseded(const Finding& early, const Finding& late) {
  const Launch& a = early.launch;
  const Launch& b = late.launch;
  return a != b && (!b.block || a.block == b.block) && (!b.cluster || a.cluster == b.cluster) &&
         (!b.shared_bytes || a.shared_bytes == b.shared_bytes) && (!b.cooperative || a.cooperative);
}

/// In the order of their calls.
std::vector<Finding> launches_in(std::vector<Finding> findings) {
  constexpr std::size_t most_at_one_call = 64;
  std::erase_if(findings, [](const Finding& finding) { return finding.use != Use::launched; });
  for (Finding& finding : findings) {
    finding.subject = 0;
  }
  sort_distinct(findings);
  std::vector<Finding> launches;
  for (const Finding& finding : findings) {
    const auto same_call = std::ranges::equal_range(findings, finding.other, {}, &Finding::other);
    if (same_call.size() > most_at_one_call) {
      return {{0, Use::launched, finding.other}};
    }
    if (std::ranges::none_of(same_call, std::bind_front(is_superseded, finding))) {
      launches.push_back(finding);
    }
  }
  return launches;
}

/// Sets the doubt, and the shared memory that the kernel opts in to.
void add_uses(const Uses& uses, HostLaunches& host) {
  constexpr Address opt_in = 8;
  bool is_followed = uses.is_followed;
  bool escapes = uses.is_held;
  for (const Finding& finding : uses.findings) {
    is_followed &= finding.use != Use::not_reached;
    escapes |= finding.use == Use::escaped;
    if (finding.use == Use::attribute && (finding.other == opt_in || finding.other == 0) &&
        host.opt_in_bytes) {
      const bool is_known = finding.other != 0 && finding.value;
      host.opt_in_bytes = is_known
                              ? std::max<std::optional<Count>>(host.opt_in_bytes, finding.value)
                              : std::nullopt;
    }
  }
  if (!is_followed || escapes) {
    host.doubt = is_followed ? LaunchDoubt::escapes : LaunchDoubt::not_followed;
  }
}

/// Names the places in the code, as far as the file's symbols and line table do.
class Places {
public:
  Places(const ElfFile& file, const ElfSymbols& symbols, const Image& image)
      : symbols_(&symbols), image_(&image), is_object_(file.header().type == elf::type_relocatable),
        text_{limits::mib + (16 * file.data().size())} {
    for (std::uint64_t index = 0; index < symbols.size(); ++index) {
      if (const ElfSymbol symbol = symbols.at(index); symbol.type == elf::symbol_function) {
        functions_.emplace(image.address_of(symbol), index);
      }
    }
    const ElfSymbols visible(file, is_object_ ? file.find_type(elf::section_symtab)
                                              : file.find_type(elf::section_dynsym));
    for (std::uint64_t index = 0; index < visible.size(); ++index) {
      if (const ElfSymbol symbol = visible.at(index); symbol.is_global && symbol.section != 0) {
        exports_.emplace(image.address_of(symbol), hash_of_symbol(visible, symbol));
      }
    }
    try {
      if (const ElfSection* section = file.find_debug_section(".debug_line")) {
        lines_.emplace(file, *section);
      }
    } catch (const Error&) {
      lines_.reset(); // Damage there costs only the lines.
    }
  }

  [[nodiscard]] LaunchSite site_of(const Finding& finding) {
    const auto dims = [](const std::optional<Launch::Dims>& of) {
      return of ? std::optional(Dim3{(*of)[0], (*of)[1], (*of)[2]}) : std::nullopt;
    };
    const Launch& launch = finding.launch;
    LaunchSite site{.block_dims = dims(launch.block),
                    .dynamic_shared_bytes = launch.shared_bytes,
                    .cluster_dims = dims(launch.cluster),
                    .cooperative = launch.cooperative};
    const auto symbol = functions_.find(image_->function_at(finding.other)->start);
    if (symbol != functions_.end()) {
      site.function = symbols_->name(symbols_->at(symbol->second), limits::host_name_bytes);
    }
    const Section& section = *image_->section_at(finding.other);
    const CodeAddress place = is_object_ ? CodeAddress{section.index, finding.other - section.start}
                                         : CodeAddress{0, finding.other};
    if (const auto rows = lines_ ? lines_->chain_at(place) : std::vector<const LineRow*>();
        !rows.empty()) {
      site.file = lines_->line_of(*rows.front()).file;
      site.line = rows.front()->line;
    }
    text_.spend(site.function.size() + site.file.size());
    return site;
  }

  void add_exports(const Uses& uses, std::vector<std::size_t>& exports) const {
    for (const Address subject : uses.subjects) {
      for (auto [symbol, end] = exports_.equal_range(subject); symbol != end; ++symbol) {
        exports.push_back(symbol->second);
      }
    }
  }

private:
  const ElfSymbols* symbols_;
  const Image* image_;
  bool is_object_;
  Allowance text_; ///< Each site has its own copy of the names.
  std::unordered_map<Address, std::uint64_t> functions_;
  std::unordered_multimap<Address, std::size_t> exports_;
  std::optional<LineTable> lines_;
};

/// Several source files can each register a name: for one template, or for different static
/// kernels. Nothing says which code goes with which, so their launches count only if they agree.
LaunchedKernels sum_up(std::span<const Uses> all, Places& places) {
  LaunchedKernels kernels;
  std::set<Launch> previous;
  for (const Uses& uses : all) {
    LaunchedKernel& kernel = kernels[std::string(uses.name)];
    const bool is_namesake = kernel.launches != nullptr;
    kernel.launches = is_namesake ? kernel.launches : std::make_shared<HostLaunches>();
    HostLaunches& host = *kernel.launches;
    add_uses(uses, host);
    places.add_exports(uses, kernel.exports);
    host.exported = !kernel.exports.empty();
    std::set<Launch> launches;
    for (const Finding& finding : launches_in(uses.findings)) {
      host.sites.push_back(places.site_of(finding));
      launches.insert(finding.launch);
    }
    if (is_namesake && launches != previous && host.doubt == LaunchDoubt::none) {
      host.doubt = LaunchDoubt::namesakes;
    }
    previous = std::move(launches);
  }
  return kernels;
}

} // namespace

std::size_t hash_of_symbol(const ElfSymbols& symbols, const ElfSymbol& symbol) {
  return std::hash<std::string_view>{}(symbols.name(symbol, limits::kib));
}

LaunchedKernels find_launches(const ElfFile& file, const ScanOptions& options, StackPolicy policy) {
  const ElfSymbols symbols(file, file.symbol_table(elf::section_symtab));
  const Image image(file, symbols);
  Analysis analysis(image, options.jobs, policy);
  std::vector<Uses> all = analysis.find_kernels();
  if (options.wants_launches) {
    in_batches(all.size(), options.jobs, [&](std::size_t index) {
      all[index].subjects.resize(options.wants_launches(all[index].name) ? 1 : 0);
    });
    std::erase_if(all, [](const Uses& uses) { return uses.subjects.empty(); });
  }
  analysis.find_uses(all);
  Places places(file, symbols, image);
  return sum_up(all, places);
}

} // namespace warpfit::detail::launches
