#include "read/results.hpp"

#include "read/deployed/image.hpp"
#include "read/deployed/packages.hpp"
#include "read/duplicates.hpp"
#include "support/numbers.hpp"
#include "support/parallel.hpp"

#include <algorithm>
#include <array>
#include <string>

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
    {CodeKind::obscured, "obscured", "obscured",
     "the toolkit stores such entries, usually LTO-IR, in a form that warpfit leaves alone"},
    {CodeKind::tile_ir, "tile_ir", "Tile IR",
     "Tile IR has no register counts until the driver compiles it"},
}};

std::size_t count_kernels(const ResultNode& node) {
  std::size_t count = 0;
  for (const auto& item : node.items) {
    if (const auto* child = std::get_if<std::unique_ptr<ResultNode>>(&item)) {
      count += count_kernels(**child);
    } else if (const auto* batch = std::get_if<KernelBatch>(&item)) {
      count += batch->kernels.size();
    }
  }
  return count;
}

void gather_facts(const ResultNode& node, std::vector<const Fact*>& facts) {
  for (const auto& item : node.items) {
    if (const auto* child = std::get_if<std::unique_ptr<ResultNode>>(&item)) {
      gather_facts(**child, facts);
    } else if (const auto* fact = std::get_if<std::unique_ptr<Fact>>(&item)) {
      facts.push_back(fact->get());
    }
  }
}

/// Appends one input's results to a scan.
class Collector {
public:
  Collector(Scan& scan, std::span<const Fact* const> facts)
      : scan_(&scan), first_diagnostic_(scan.diagnostics.size()), first_unit_(scan.units.size()),
        images_(facts, scan.diagnostics) {}

  void operator()(ResultNode& node) {
    for (auto& item : node.items) {
      std::visit(*this, item);
    }
  }

  void operator()(std::unique_ptr<ResultNode>& node) { (*this)(*node); }

  void operator()(std::unique_ptr<UnitRecord>& record) {
    if (!rename(record->unit.file)) {
      return;
    }
    const std::vector<CodeEntry>& entries = record->unit.entries;
    for (std::size_t entry = 0; entry < entries.size(); ++entry) {
      for (std::size_t kind = 0; kind < unfinished_kinds.size(); ++kind) {
        if (entries[entry].kind == unfinished_kinds.at(kind).kind && !record->chosen[entry]) {
          ++unfinished_.at(kind);
        }
      }
    }
    found_code_ = found_code_ || !entries.empty();
    record->index = static_cast<std::uint32_t>(scan_->units.size());
    scan_->units.push_back(std::move(record->unit));
  }

  void operator()(KernelBatch& batch) {
    if (const std::optional<std::uint32_t> unit = batch.unit->index) {
      const std::string& file = scan_->units[*unit].file;
      const bool renamed = batch.kernels.front().file != file;
      for (Kernel& kernel : batch.kernels) {
        kernel.unit = *unit;
        if (renamed) {
          kernel.file = file;
        }
        kernel.placeholder = batch.unit->stubs && batch.unit->stubs->is_stub(kernel);
        scan_->kernels.push_back(std::move(kernel));
      }
    }
    batch.kernels = std::vector<Kernel>();
  }

  void operator()(std::unique_ptr<Fact>& fact) {
    excluded_ += std::holds_alternative<Excluded>(*fact) ? 1 : 0;
    if (auto* record = std::get_if<PackageRecord>(fact.get());
        record != nullptr && rename(record->file)) {
      packages_.push_back(std::move(*record));
    }
  }

  void operator()(std::unique_ptr<Diagnostic>& diagnostic) {
    if (!rename(diagnostic->file)) {
      return;
    }
    // A file that shrinks fails every remaining task in the same words.
    const bool repeated = scan_->diagnostics.size() > first_diagnostic_ &&
                          scan_->diagnostics.back().file == diagnostic->file &&
                          scan_->diagnostics.back().message == diagnostic->message;
    if (!repeated) {
      scan_->diagnostics.push_back(std::move(*diagnostic));
    }
  }

  void finish(const std::string& name, const ScanOptions& options) {
    if (!packages_.empty()) {
      name_packages(packages_, std::span(scan_->units).subspan(first_unit_));
    }
    if (excluded_ != 0) {
      scan_->diagnostics.push_back({Severity::note, "excluded", name,
                                    counted(excluded_, "file") + " left out by --exclude"});
    }
    for (std::size_t kind = 0; kind < unfinished_kinds.size(); ++kind) {
      if (const std::size_t count = unfinished_.at(kind); count != 0) {
        const Unfinished& about = unfinished_kinds.at(kind);
        scan_->diagnostics.push_back({Severity::note, about.code, name,
                                      std::to_string(count) + ' ' + about.noun +
                                          (count == 1 ? " entry is" : " entries are") +
                                          " not listed: " + about.reason});
      }
    }
    const bool failed = std::ranges::any_of(
        std::span(scan_->diagnostics).subspan(first_diagnostic_),
        [](const Diagnostic& item) { return item.severity == Severity::error; });
    if (!found_code_ && !failed && excluded_ == 0) {
      scan_->diagnostics.push_back(
          {Severity::error, "no_gpu_code", name,
           options.shallow ? "no GPU code found in the standard sections; try without --shallow"
                           : "no GPU code found"});
    }
    scan_->complete = scan_->complete && (found_code_ || excluded_ != 0) && !failed;
  }

private:
  /// Returns false for a file that is hidden.
  bool rename(std::string& file) const {
    std::optional<std::string> shown = images_.shown(std::move(file));
    file = shown.value_or("");
    return shown.has_value();
  }

  Scan* scan_;
  std::size_t first_diagnostic_;
  std::size_t first_unit_;
  Images images_;
  std::vector<PackageRecord> packages_;
  Count excluded_ = 0;
  std::array<std::size_t, unfinished_kinds.size()> unfinished_ = {};
  bool found_code_ = false;
};

} // namespace

Scan collect_results(std::span<InputResult> inputs, const ScanOptions& options) {
  Scan scan;
  std::size_t kernels = 0;
  for (const InputResult& input : inputs) {
    kernels += count_kernels(input.node);
  }
  scan.kernels.reserve(kernels);
  fault_in({reinterpret_cast<std::byte*>(scan.kernels.data()), kernels * sizeof(Kernel)},
           options.jobs);
  for (InputResult& input : inputs) {
    const InputStart start = {scan.kernels.size(), scan.units.size(), scan.diagnostics.size()};
    std::vector<const Fact*> facts;
    gather_facts(input.node, facts);
    Collector collector(scan, facts);
    collector(input.node);
    drop_duplicate_kernels(scan, start, input.name);
    collector.finish(input.name, options);
  }
  if (scan.complete && scan.units.empty() && !inputs.empty()) {
    scan.diagnostics.push_back(
        {Severity::error, "no_gpu_code", "", "no GPU code found in what --exclude leaves"});
    scan.complete = false;
  }
  return scan;
}

} // namespace warpfit::detail
