#include "read/after/after.hpp"
#include "support/numbers.hpp"
#include "support/parallel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <tuple>
#include <unordered_map>

namespace warpfit::detail {
namespace {

/// A kind of entry that holds no final figures.
struct Unfinished {
  CodeKind kind;
  const char* code;
  const char* noun;
  const char* reason;
};

constexpr std::array<Unfinished, 5> unfinished_kinds = {{
    {CodeKind::ptx, "ptx", "PTX",
     "PTX has no register counts until it is compiled, which takes --gpu and ptxas"},
    {CodeKind::lto_ir, "lto_ir", "LTO-IR",
     "LTO-IR has no register counts until it is linked; read the linked program or library"},
    {CodeKind::bitcode, "bitcode", "LLVM bitcode",
     "bitcode has no register counts until it is linked; read the linked program or library"},
    {CodeKind::obscured, "obscured", "encoded",
     "such an entry is usually LTO-IR, which has no register counts until it is linked"},
    {CodeKind::tile_ir, "tile_ir", "Tile IR",
     "Tile IR has no register counts until the driver compiles it"},
}};

/// Beside machine code, such an entry is only another build of the kernels that are listed.
void note_unfinished(const Unfinished& about, InputResults& input) {
  std::size_t count = 0;
  for (const auto& unit : input.units) {
    const std::vector<CodeEntry>& entries = unit->code.entries;
    if (has_machine_code(unit->code)) {
      continue;
    }
    for (std::size_t entry = 0; entry < unit->chosen.size(); ++entry) {
      count += entries[entry].kind == about.kind && !unit->chosen[entry] ? 1 : 0;
    }
  }
  // Nothing can be done about an encoded entry, so it matters only where nothing else is listed.
  if (count != 0 && (about.kind != CodeKind::obscured || input.batches.empty())) {
    input.diagnostics.push_back(
        {Severity::note, about.code, input.name,
         fmt::format("{} {} {} not listed: {}", grouped(static_cast<Count>(count)), about.noun,
                     count == 1 ? "entry is" : "entries are", about.reason)});
  }
}

bool has_error(const std::vector<Diagnostic>& diagnostics) {
  return std::ranges::count(diagnostics, Severity::error, &Diagnostic::severity) != 0;
}

void run_passes(InputResults& input, const ScanOptions& options) {
  std::vector<Diagnostic>& diagnostics = input.diagnostics;
  attach_host_launches(input);
  apply_images(input);
  // A file that shrinks fails every remaining task in the same words.
  const auto words = [](const Diagnostic& note) { return std::tie(note.file, note.message); };
  diagnostics.erase(std::ranges::unique(diagnostics, {}, words).begin(), diagnostics.end());
  drop_duplicate_kernels(input);
  name_packages(input);
  if (input.excluded != 0) {
    diagnostics.push_back({Severity::note, "excluded", input.name,
                           counted(input.excluded, "file") + " left out by --exclude"});
  }
  for (const Unfinished& about : unfinished_kinds) {
    note_unfinished(about, input);
  }
  if (input.units.empty() && input.compilers.empty() && input.excluded == 0 &&
      !has_error(diagnostics)) {
    diagnostics.push_back({Severity::error, "no_gpu_code", input.name,
                           options.shallow
                               ? "no GPU code found in the standard sections; try without --shallow"
                               : "no GPU code found"});
  }
}

void append(InputResults& input, KernelPool* pool, Scan& scan) {
  for (const auto& unit : input.units) {
    unit->index = static_cast<std::uint32_t>(scan.units.size());
    scan.units.push_back(std::move(unit->code));
  }
  for (KernelBatch& stored : input.batches) {
    auto [unit, kernels, pooled] = std::move(stored);
    for (Kernel& kernel : kernels) {
      kernel.unit = unit->index;
      kernel.placeholder = is_stub(*unit, brief(kernel));
      pool != nullptr ? pool->list(brief(kernel), false)
                      : scan.kernels.push_back(std::move(kernel));
    }
    for (BriefKernel& kernel : pooled) {
      kernel.unit = unit->index;
      kernel.placeholder = is_stub(*unit, kernel);
      pool->list(kernel, true);
    }
    if (pool != nullptr && !kernels.empty()) {
      pool->whole.push_back(std::move(kernels));
    }
  }
  std::ranges::move(input.compilers, std::back_inserter(scan.compilers));
  std::ranges::move(input.diagnostics, std::back_inserter(scan.diagnostics));
}

} // namespace

void InputResults::rename_files(
    const std::function<std::vector<std::string>(const std::string&)>& names_of) {
  const auto rename = [&](auto& items) {
    for (const auto& item : std::exchange(items, {})) {
      for (std::string& file : names_of(item.file)) {
        items.emplace_back(item).file = std::move(file);
      }
    }
  };
  rename(diagnostics);
  rename(packages);
  std::unordered_map<const Unit*, std::vector<KernelBatch>> batches_of;
  for (KernelBatch& batch : std::exchange(batches, {})) {
    batches_of[batch.unit].push_back(std::move(batch));
  }
  for (const auto& unit : std::exchange(units, {})) {
    std::vector<std::string> names = names_of(unit->code.file);
    for (std::string& file : names) {
      const bool is_last = &file == &names.back();
      Unit& copy = *units.emplace_back(std::make_shared<Unit>(*unit));
      copy.code.file = std::move(file);
      for (KernelBatch& batch : batches_of[unit.get()]) {
        batches.emplace_back(is_last ? std::move(batch) : batch).unit = &copy;
        for (Kernel& kernel : batches.back().kernels) {
          kernel.file = copy.code.file;
        }
      }
    }
  }
}

Scan collect_results(const TaskResults& root, std::span<const std::string> names,
                     const ScanOptions& options) {
  std::vector<InputResults> inputs;
  std::size_t kernels = 0;
  std::size_t further_launches = 0;
  for (std::size_t index = 0; index < names.size(); ++index) {
    InputResults& input = inputs.emplace_back(InputResults{names[index]});
    root.at(index)(input);
    run_passes(input, options);
    for (const KernelBatch& batch : input.batches) {
      kernels += batch.kernels.size() + batch.pooled.size();
      for (const Kernel& kernel : batch.kernels) {
        const std::size_t sites = kernel.host_launches ? kernel.host_launches->sites.size() : 0;
        further_launches += sites > 1 ? sites - 1 : 0;
      }
    }
  }
  doubt_shared_kernels(inputs);
  Scan scan;
  if (options.pool) {
    make_room(options.pool->kernels, kernels, options.jobs);
  } else {
    // A report repeats a kernel for each of its launches, and does so in this list if they fit.
    scan.kernels.reserve(kernels + std::min(kernels, further_launches));
    make_room(scan.kernels, kernels, options.jobs);
  }
  for (InputResults& input : inputs) {
    append(input, options.pool.get(), scan);
  }
  if (scan.units.empty() && scan.compilers.empty() && !inputs.empty() &&
      !has_error(scan.diagnostics)) {
    scan.diagnostics.push_back(
        {Severity::error, "no_gpu_code", "", "no GPU code found in what --exclude leaves"});
  }
  scan.complete = !has_error(scan.diagnostics);
  return scan;
}

} // namespace warpfit::detail
