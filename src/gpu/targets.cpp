// A list of targets, as people give it to a build:
//
//   7.5;8.0 9.0+PTX                       PyTorch's TORCH_CUDA_ARCH_LIST
//   75-real;90-virtual;120                CMake, where a bare number is both machine code and PTX
//   ['sm_80', 'compute_90']               torch.cuda.get_arch_list()
//   -gencode arch=compute_80,code=sm_80   nvcc, whose -arch alone is both kinds too
//   --offload-arch=gfx942, RTX 4090       and any name that --gpu takes
#include "gpu/catalogue.hpp"

namespace warpfit::detail {
namespace {

/// The name of a flag or a variable, whose value follows it.
bool is_key(std::string_view word) { return word.starts_with('-') || word.ends_with('='); }

bool starts_like_target(std::string_view word) {
  return is_key(word) || vendor_of(word) || contains_any(word, {".", "_", "-real", "-virtual"}) ||
         (word.size() <= 3 && consists_of(word, "0123456789"));
}

/// Keys keep their `=`. A GPU's name stays whole.
std::vector<std::string> words_in(std::string_view list) {
  std::string text = replace_all(replace_all(list, "\xc2\xa0", " "), "=", "= ");
  // Quotes and brackets of any kind, and the backslash that continues a command.
  const auto is_mark = [](char c) { return c < ' ' || c > '~' || contains("\"'`[]()\\", {&c, 1}); };
  std::ranges::replace_if(text, is_mark, ' ');
  std::ranges::replace(text, ';', ',');
  std::vector<std::string> words;
  for (const std::string_view part : split(text, ',')) {
    const std::vector<std::string_view> own = split(trim(part), ' ');
    if (starts_like_target(own.front())) {
      words.insert(words.end(), own.begin(), own.end());
    } else {
      words.emplace_back(trim(part));
    }
  }
  std::erase(words, "");
  return words;
}

} // namespace

std::vector<CodeUnit> units_built_for(std::string_view list) {
  std::vector<CodeUnit> units;
  const bool names_code = contains_any(list, {" -code", "--gpu-code"});
  std::string key;
  for (const std::string& word : words_in(list)) {
    if (is_key(word)) {
      key = word.substr(0, word.find('='));
      continue;
    }
    const bool is_arch = key == "-arch" || key == "--gpu-architecture";
    // These say what the code is compiled from, or is kept for the linker.
    if (key == "arch" || (is_arch && names_code) || word.starts_with("lto_")) {
      continue;
    }
    const Gpu gpu = find_known_gpu(word);
    if (gpu.arch.empty()) {
      throw Error(in_quotes(word) + " is not a target that code is built for");
    }
    auto unit = std::ranges::find(units, gpu.vendor(), &CodeUnit::vendor);
    unit = unit != units.end() ? unit : units.insert(unit, {.vendor = gpu.vendor()});
    const std::string lower = lower_case(word);
    const bool only_ptx = lower.starts_with("compute_") || lower.ends_with("virtual");
    const bool is_bare = gpu.kind == GpuKind::architecture && consists_of(lower, "0123456789af");
    if (!only_ptx) {
      unit->entries.push_back({gpu.arch});
    }
    if (only_ptx || is_bare || is_arch || lower.ends_with("+ptx")) {
      unit->entries.push_back({gpu.arch, CodeKind::ptx});
    }
  }
  if (units.empty()) {
    throw Error(in_quotes(list) + " names no target");
  }
  return units;
}

} // namespace warpfit::detail
