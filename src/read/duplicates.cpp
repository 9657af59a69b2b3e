// Triton keeps K.ptx beside K.cubin and K.json. `nvcc --keep` turns K.cu into
//
//   K.ptx, K.compute_80.ptx                                      which become
//   K.sm_80.cubin, K.compute_80.cubin, K.compute_80.sm_86.cubin  all packed into
//   K.fatbin, and K.fatbin.c, which only --keep leaves           and that is compiled into
//   K.o

#include "read/duplicates.hpp"

#include "vendor/backend.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

namespace warpfit::detail {
namespace {

class Listing {
public:
  explicit Listing(std::span<const std::string_view> paths) : paths_(paths.begin(), paths.end()) {}

  [[nodiscard]] bool has(std::string_view stem, std::string_view ending) const {
    return paths_.contains(std::string(stem).append(ending));
  }

private:
  std::unordered_set<std::string_view> paths_;
};

std::string_view stem_of(std::string_view path) { return path.substr(0, path.rfind('.')); }

/// `K` for `K.compute_80.sm_86.cubin`.
std::string_view source_stem(std::string_view path) {
  std::string_view stem = stem_of(path);
  while (stem.find('.') != std::string_view::npos && vendor_of(stem.substr(stem.rfind('.') + 1))) {
    stem = stem_of(stem);
  }
  return stem;
}

bool is_triton_stage(std::string_view path, const Listing& listing) {
  const std::string_view stem = stem_of(path);
  const auto beside = [&](std::string_view binary) {
    return listing.has(stem, binary) && listing.has(stem, ".json");
  };
  return (path.ends_with(".ptx") && beside(".cubin")) ||
         (path.ends_with(".amdgcn") && beside(".hsaco"));
}

bool is_nvcc_stage(std::string_view path, const Listing& listing) {
  if (path.ends_with(".ptx") || path.ends_with(".cubin")) {
    const std::string_view stem = source_stem(path);
    return listing.has(stem, ".fatbin.c") && listing.has(stem, ".fatbin");
  }
  constexpr std::array objects = {".o", ".obj", ".cu.o", ".cu.obj"};
  const auto beside = [&](std::string_view ending) { return listing.has(stem_of(path), ending); };
  return path.ends_with(".fatbin") && beside(".fatbin.c") && std::ranges::any_of(objects, beside);
}

/// CMake builds small programs for the default architecture in CMakeFiles/VERSION/.
bool is_cmake_probe(std::string_view path) {
  constexpr std::array marks = {"/CompilerIdCUDA/", "/CompilerIdHIP/",
                                "/CMakeDetermineCompilerABI_"};
  return std::ranges::any_of(
      marks, [&](std::string_view mark) { return path.find(mark) != std::string_view::npos; });
}

} // namespace

std::vector<bool> find_intermediates(std::span<const std::string_view> paths,
                                     const std::string& container, Sink& sink) {
  const Listing listing(paths);
  std::vector<bool> unread;
  std::size_t kept_by_nvcc = 0;
  for (const std::string_view path : paths) {
    const bool quietly = is_cmake_probe(path) || is_triton_stage(path, listing);
    unread.push_back(quietly || is_nvcc_stage(path, listing));
    kept_by_nvcc += unread.back() && !quietly ? 1 : 0;
  }
  if (kept_by_nvcc != 0) {
    sink.diagnose(Severity::note, "intermediate_files", container,
                  std::to_string(kept_by_nvcc) + (kept_by_nvcc == 1 ? " file" : " files") +
                      " from nvcc --keep left out, since later stages hold the same code; name "
                      "such a file to read it");
  }
  return unread;
}

namespace {

/// How good a source of a kernel is: lower is better.
enum class Source : std::uint8_t { product, build_object, log };

/// Objects are the build system's own where CMake and setuptools put them, below the input.
Source source_of(const Kernel& kernel, std::string_view input_name) {
  if (kernel.origin == Origin::log) {
    return Source::log;
  }
  const std::string_view path =
      std::string_view(kernel.file).substr(std::min(input_name.size(), kernel.file.size()));
  const auto within = [&](std::string_view folder) {
    return path.find(folder) != std::string_view::npos;
  };
  return (path.ends_with(".o") || path.ends_with(".obj")) &&
                 (within(".dir/") || within("temp.linux-") || within("temp.win-"))
             ? Source::build_object
             : Source::product;
}

bool same_figures(const Kernel& a, const Kernel& b) {
  return a.registers == b.registers && a.static_shared_bytes == b.static_shared_bytes &&
         a.stack_bytes == b.stack_bytes;
}

/// Every account of one kernel name.
using Accounts = std::vector<std::pair<Source, Kernel*>>;

/// More accounts than this are different kernels that share a name, and too many to compare.
constexpr std::size_t most_accounts = 1024;

/// Linking changes a provisional object's figures, and a log may be of an earlier build.
bool is_duplicate(Source source, const Kernel& kernel, const Accounts& accounts) {
  return std::ranges::any_of(accounts, [&](const auto& account) {
    const Kernel& other = *account.second;
    return account.first < source &&
           (other.origin == Origin::binary || other.origin == kernel.origin) &&
           (kernel.arch.empty() || kernel.arch == other.arch) &&
           (source == Source::log || kernel.provisional || same_figures(kernel, other));
  });
}

void take_spills(Kernel& kernel, const Accounts& accounts) {
  std::set<std::pair<std::optional<Count>, std::optional<Count>>> spills;
  for (const auto& [source, other] : accounts) {
    if (source == Source::log && other->arch == kernel.arch && same_figures(kernel, *other)) {
      spills.emplace(other->spill_bytes, other->spill_load_bytes);
    }
  }
  if (!kernel.spill_bytes && spills.size() == 1 && spills.begin()->first) {
    kernel.spill_bytes = spills.begin()->first;
    kernel.spill_load_bytes = spills.begin()->second;
    kernel.least_spill_bytes.reset();
  }
}

/// One flag for each kernel. Also hands over the spills.
std::vector<bool> find_duplicates(std::span<Kernel> kernels, std::span<const Source> sources) {
  std::map<std::string_view, Accounts> by_name;
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    by_name[kernels[index].name].emplace_back(sources[index], &kernels[index]);
  }
  std::vector<bool> duplicate(kernels.size());
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    if (const Accounts& accounts = by_name[kernels[index].name]; accounts.size() <= most_accounts) {
      duplicate[index] = is_duplicate(sources[index], kernels[index], accounts);
      if (sources[index] != Source::log) {
        take_spills(kernels[index], accounts);
      }
    }
  }
  return duplicate;
}

/// Removes the units and diagnostics of files that no kernel refers to any more.
void drop_files(Scan& scan, const InputStart& start, const std::set<std::string>& files) {
  std::vector<std::uint32_t> moved_to;
  std::vector<CodeUnit> kept;
  for (CodeUnit& unit : std::span(scan.units).subspan(start.units)) {
    moved_to.push_back(static_cast<std::uint32_t>(start.units + kept.size()));
    if (!files.contains(unit.file)) {
      kept.push_back(std::move(unit));
    }
  }
  scan.units.resize(start.units);
  std::ranges::move(kept, std::back_inserter(scan.units));
  for (Kernel& kernel : std::span(scan.kernels).subspan(start.kernels)) {
    kernel.unit = moved_to[kernel.unit - start.units];
  }
  const auto gone = std::remove_if(
      scan.diagnostics.begin() + static_cast<std::ptrdiff_t>(start.diagnostics),
      scan.diagnostics.end(), [&](const Diagnostic& note) { return files.contains(note.file); });
  scan.diagnostics.erase(gone, scan.diagnostics.end());
}

} // namespace

void drop_duplicate_kernels(Scan& scan, const InputStart& start, std::string_view input_name) {
  const auto units = std::span(scan.units).subspan(start.units);
  if (std::ranges::adjacent_find(units, std::not_equal_to{}, &CodeUnit::file) == units.end()) {
    return; // One file, whose kernels may be very many.
  }
  const std::span<Kernel> kernels = std::span(scan.kernels).subspan(start.kernels);
  std::vector<Source> sources;
  sources.reserve(kernels.size());
  for (const Kernel& kernel : kernels) {
    sources.push_back(source_of(kernel, input_name));
  }
  if (std::ranges::adjacent_find(sources, std::not_equal_to{}) == sources.end()) {
    return;
  }
  const std::vector<bool> duplicate = find_duplicates(kernels, sources);
  std::set<std::string> emptied;
  std::vector<Kernel> kept;
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    if (duplicate[index]) {
      emptied.insert(kernels[index].file);
    } else {
      kept.push_back(std::move(kernels[index]));
    }
  }
  const std::size_t dropped = kernels.size() - kept.size();
  scan.kernels.resize(start.kernels);
  for (Kernel& kernel : kept) {
    emptied.erase(kernel.file);
    scan.kernels.push_back(std::move(kernel));
  }
  if (dropped != 0) {
    drop_files(scan, start, emptied);
    scan.diagnostics.push_back({Severity::note, "restated_kernels", std::string(input_name),
                                std::to_string(dropped) + (dropped == 1 ? " kernel" : " kernels") +
                                    " in logs or the build system's objects left out, since other "
                                    "files here hold the same; name such a file to read it"});
  }
}

} // namespace warpfit::detail
