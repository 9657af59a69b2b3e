// Compilers leave the stages of a build beside its result, and each stage holds the same kernels.
// Triton keeps K.ptx beside K.cubin and K.json. `nvcc --keep` turns K.cu into
//
//   K.ptx, K.compute_80.ptx                                      which become
//   K.sm_80.cubin, K.compute_80.cubin, K.compute_80.sm_86.cubin  all packed into
//   K.fatbin, and K.fatbin.c, which only --keep leaves           and that is compiled into
//   K.o
//
// A build folder also tells of one kernel several times: in the build's log, in an object file that
// the build system keeps for itself, and in what the build was for.
#include "read/after/after.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"
#include "vendor/backend.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <unordered_set>

namespace warpfit::detail {
namespace {

struct Listing {
  std::unordered_set<std::string_view> paths;

  [[nodiscard]] bool has(std::string_view stem, std::string_view ending) const {
    return paths.contains(std::string(stem).append(ending));
  }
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
  if (ends_with_any(path, {".ptx", ".cubin"})) {
    return listing.has(source_stem(path), ".fatbin.c") && listing.has(source_stem(path), ".fatbin");
  }
  constexpr std::array objects = {".o", ".obj", ".cu.o", ".cu.obj"};
  const auto beside = [&](std::string_view ending) { return listing.has(stem_of(path), ending); };
  return path.ends_with(".fatbin") && beside(".fatbin.c") && std::ranges::any_of(objects, beside);
}

/// CMake builds small programs for the default architecture in CMakeFiles/VERSION/.
bool is_cmake_probe(std::string_view path) {
  return contains_any(path, {"/CompilerIdCUDA/", "/CompilerIdHIP/", "/CMakeDetermineCompilerABI_"});
}

/// How good a source of a kernel is: lower is better.
enum class Source : std::uint8_t { product, build_object, log };

/// Objects are the build system's own where CMake and setuptools put them, below the input.
Source source_of(const Kernel& kernel, std::string_view input_name) {
  if (kernel.origin == Origin::log) {
    return Source::log;
  }
  const std::string_view path =
      std::string_view(kernel.file).substr(std::min(input_name.size(), kernel.file.size()));
  const bool is_object = ends_with_any(path, {".o", ".obj"}) &&
                         contains_any(path, {".dir/", "temp.linux-", "temp.win-"});
  return is_object ? Source::build_object : Source::product;
}

bool same_figures(const Kernel& a, const Kernel& b) {
  return a.registers == b.registers && a.static_shared_bytes == b.static_shared_bytes &&
         a.stack_bytes == b.stack_bytes;
}

/// Every account of one kernel name.
using Accounts = std::vector<std::pair<Source, const Kernel*>>;

/// More accounts than this are different kernels that share a name, and too many to compare.
constexpr std::size_t most_accounts = 1024;

/// Whether a better source has the same kernel. The figures of a log or of an unlinked object need
/// not agree: the log may be of an earlier build, and linking changes an object's.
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

} // namespace

std::vector<bool> find_intermediates(std::span<const std::string_view> paths,
                                     const std::string& container, Sink& sink) {
  const Listing listing{{paths.begin(), paths.end()}};
  std::vector<bool> unread;
  Count kept_by_nvcc = 0;
  for (const std::string_view path : paths) {
    const bool quietly = is_cmake_probe(path) || is_triton_stage(path, listing);
    unread.push_back(quietly || is_nvcc_stage(path, listing));
    kept_by_nvcc += unread.back() && !quietly ? 1 : 0;
  }
  if (kept_by_nvcc != 0) {
    sink.diagnose(Severity::note, "intermediate_files", container,
                  counted(kept_by_nvcc, "file") +
                      " from nvcc --keep left out, since later stages hold the same code; name "
                      "such a file to read it");
  }
  return unread;
}

bool is_best_source(const Kernel& kernel) { return source_of(kernel, "") == Source::product; }

void drop_duplicate_kernels(InputResults& input) {
  // The kernels of a batch come from one file, and most inputs have one kind of source.
  const auto source = [&](const KernelBatch& of) {
    return of.pooled.empty() ? source_of(of.kernels[0], input.name) : Source::product;
  };
  if (std::ranges::adjacent_find(input.batches, std::not_equal_to{}, source) ==
      input.batches.end()) {
    return;
  }
  std::map<std::string_view, Accounts> by_name;
  for (const KernelBatch& batch : input.batches) {
    for (const Kernel& kernel : batch.kernels) {
      by_name[kernel.name].emplace_back(source(batch), &kernel);
    }
    for (const BriefKernel& kernel : batch.pooled) {
      by_name[kernel.name].emplace_back(source(batch), kernel.like);
    }
  }
  std::unordered_set<const Kernel*> dropped;
  std::set<std::string> emptied;
  for (KernelBatch& batch : input.batches) {
    for (Kernel& kernel : batch.kernels) {
      const Accounts& accounts = by_name[kernel.name];
      if (accounts.size() <= most_accounts && is_duplicate(source(batch), kernel, accounts)) {
        dropped.insert(&kernel);
        emptied.insert(kernel.file);
      } else if (accounts.size() <= most_accounts && source(batch) != Source::log) {
        take_spills(kernel, accounts);
      }
    }
  }
  for (auto& [unit, kernels, pooled] : input.batches) {
    std::erase_if(kernels, [&](const Kernel& kernel) { return dropped.contains(&kernel); });
    if (!kernels.empty() || !pooled.empty()) {
      emptied.erase(unit->code.file);
    }
  }
  if (!dropped.empty()) {
    input.rename_files([&](const std::string& file) {
      return std::vector<std::string>(emptied.contains(file) ? 0 : 1, file);
    });
    input.diagnostics.push_back(
        {Severity::note, "restated_kernels", input.name,
         counted(std::ssize(dropped), "kernel") +
             " in logs or the build system's objects left out, since other files here hold the "
             "same; name such a file to read it"});
  }
}

} // namespace warpfit::detail
