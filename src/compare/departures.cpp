// Kernels that a comparison no longer sees, though the build still has them.
#include "compare/pairing.hpp"

#include "load/selection.hpp"

namespace warpfit::detail {
namespace {

using NameSet = std::unordered_set<std::string>;

NameSet comparable_names(const std::vector<const Kernel*>& kernels) {
  NameSet names;
  for (const std::uint32_t first : DistinctNames(kernels, std::identity()).first) {
    names.insert(comparable_name(kernels[first]->name));
  }
  return names;
}

} // namespace

std::vector<const Kernel*> ptx_only_kernels(const Listing& side, const ReportOptions& options) {
  std::vector<const Kernel*> kernels;
  for (const Kernel& kernel : side.build.kernels) {
    if (const CodeUnit& unit = side.build.units[kernel.unit];
        is_outline(kernel) && !unit.prelink && !has_machine_code(unit)) {
      kernels.push_back(&kernel);
    }
  }
  if (kernels.empty()) {
    return kernels;
  }
  // PTX is a fallback for the machine code of its own file. A loose PTX file, or an object that is
  // not linked yet, is one for any. Another object's kernel of the same name is another kernel.
  NameSet known;
  std::set<std::pair<std::string_view, std::string>> in_file;
  for (const Row& row : side.rows) {
    in_file.emplace(row.kernel->file, *known.insert(comparable_name(row.kernel->name)).first);
  }
  const KernelPattern filter(options.kernel);
  std::erase_if(kernels, [&](const Kernel* kernel) {
    const bool is_copy = side.build.units[kernel->unit].bare || kernel->provisional;
    const std::string name = comparable_name(kernel->name);
    return (is_copy && known.contains(name)) || !in_file.emplace(kernel->file, name).second ||
           !filter.matches(kernel->name);
  });
  return kernels;
}

Departures find_departures(const Sides& sides) {
  Departures found;
  if (sides.pairing.removed.empty()) {
    return found;
  }
  const Listing& after = *sides.after;
  // A name comes once for each architecture.
  std::unordered_map<std::string_view, std::string> comparable;
  const auto comparable_of = [&](const Row& row) -> const std::string& {
    const auto [entry, is_new] = comparable.try_emplace(row.kernel->name);
    return is_new ? entry->second = comparable_name(entry->first) : entry->second;
  };
  std::unordered_map<std::string_view, std::unordered_set<std::string_view>> names_by_target;
  for (const std::vector<Row>* rows : {&after.rows, &after.left_out}) {
    for (const Row& row : *rows) {
      names_by_target[target_of(row)].insert(comparable_of(row));
    }
  }
  const NameSet in_ptx = comparable_names(ptx_only_kernels(after, *sides.options));
  std::vector<const Kernel*> all;
  const auto address = [](const Kernel& kernel) { return &kernel; };
  std::ranges::transform(after.build.kernels, std::back_inserter(all), address);
  std::ranges::transform(after.build.saved, std::back_inserter(all), address);
  const NameSet anywhere = comparable_names(all);

  for (const Row* row : without_further(sides.pairing.removed, *sides.options)) {
    const std::string& name = comparable_of(*row);
    const std::string target(target_of(*row));
    const auto kept = names_by_target.find(target);
    const bool unknown = target.empty() || names_by_target.contains("");
    const bool lost =
        kept == names_by_target.end() || (!kept->second.contains(name) && anywhere.contains(name));
    if (in_ptx.contains(name) && sides.options->gpus.empty()) {
      found.to_ptx.push_back(row);
    } else {
      (lost && !unknown ? found.lost_target[target] : found.gone).push_back(row);
    }
  }
  return found;
}

} // namespace warpfit::detail
