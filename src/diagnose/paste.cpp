// What a pasted text says beside its errors: the GPU, the driver, the toolkit and the targets.
// What a tool states outranks what is only mentioned, and two different answers are none.
#include "diagnose/paste.hpp"

#include "gpu/catalogue.hpp"
#include "io/files.hpp"
#include "support/lists.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"
#include "vendor/nvidia/backend.hpp"

#include <fmt/core.h>

namespace warpfit::detail {
namespace {

/// A message is this long at most, and only so many places are tried for each.
constexpr std::size_t longest_message = 1024;
constexpr int most_places = 500;
constexpr int most_prefix_words = 3;

/// Each is followed by the GPU's architecture: in PyTorch, llama.cpp, TensorFlow, deviceQuery,
/// rocBLAS, HIP and rocminfo.
constexpr auto stated_gpus = std::to_array<std::string_view>(
    {"with CUDA capability *", "is of cuda capability *", "is of compute capability (CC) *",
     ", compute capability *", ", compute capability: *", "Minor version number: *",
     "for GPU arch*: *", "Could not load*TensileLibrary_lazy_*", " Devices:*amdhsa--*",
     "for ISA: *amdhsa--*", " Name: *"});

struct TargetList {
  std::string_view pattern;
  std::string_view flag; ///< `{0}` is as `90`, and `{1}` as `9.0`. Empty if no build is shown.
  bool is_pytorchs = false;
  std::string_view lead = {}; ///< What the pattern has taken from the list.
};

/// The first that the text has counts.
constexpr auto target_lists = std::to_array<TargetList>({
    {"supports CUDA capabilities *", "", true},
    {"which supports hardware CC >=*", "", true},
    {"supported by this version of PyTorch is*", "", true},
    {"capability supported by this library is *", "", true},
    {"capability that we support is *", "", true},
    {"hipv4-amdgcn-amd-amdhsa--*", ""},
    {"--offload-arch=*", "--offload-arch={0}"},
    {",code=*", "-gencode arch=compute_{0},code=sm_{0}"},
    {" -arch=sm*", "-gencode arch=compute_{0},code=sm_{0}", false, "-arch=sm"},
    {"TORCH_CUDA_ARCH_LIST=*", "TORCH_CUDA_ARCH_LIST={1}"},
    {"CMAKE_CUDA_ARCHITECTURES=*", "-DCMAKE_CUDA_ARCHITECTURES={0}"},
    {"['sm*", "", true, "sm"},
});

/// As nvidia-smi, PyTorch and deviceQuery print it. The first that the text has counts.
constexpr auto driver_patterns = std::to_array<std::string_view>(
    {"(found version #", "Driver Version: #", "KMD Version: #", "NVIDIA-SMI #", "Kernel Module #",
     "NVIDIA driver: #", "Driver Version / Runtime Version #"});

/// A package's own toolkit comes before the machine's, which may have built nothing.
constexpr auto toolkit_patterns = std::to_array<std::string_view>(
    {"unsatisfied condition: cuda>=#", "CUDA used to build PyTorch: #", "+cu#",
     "Driver Version / Runtime Version*/ #", "compilation tools, release #"});

/// A terminal breaks long lines anywhere, and they come back as lines of exactly its width.
std::string clean_lines(std::string_view text) {
  const std::vector<std::string_view> raw = split(text, '\n');
  const std::size_t width = std::ranges::max(raw, {}, &std::string_view::size).size();
  std::string clean;
  for (LogLines line(text); line.next();) {
    const std::string_view own = raw[line.number - 1];
    const std::string_view before = line.number > 1 ? raw[line.number - 2] : "";
    // A line of that width may also end with a whole word, as `sm_80` does before `sm_90`.
    const bool goes_on = width >= 30 && before.size() == width && own.starts_with(line.text) &&
                         !before.ends_with(' ') && own.substr(0, 4) != before.substr(0, 4) &&
                         (!leading_figure(before.substr(width - 1)) || own.front() < 'A');
    clean.append(goes_on ? "" : "\n").append(line.text);
  }
  // The frames that some tools draw around a traceback.
  return replace_all(clean, "│", " ") + '\n';
}

/// Removes the next word from `text`. A dot belongs to it only before a digit.
std::string_view take_word(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n,;'\"`\\[]()-"), text.size()));
  std::size_t size = 0;
  while (size < text.size() &&
         (is_word_letter(text[size]) || contains("+-=", text.substr(size, 1)) ||
          (text[size] == '.' && leading_figure(text.substr(size + 1, 1))) ||
          text.substr(size).starts_with(":xnack") || text.substr(size).starts_with(":sramecc"))) {
    ++size;
  }
  const std::string_view word = text.substr(0, size);
  text.remove_prefix(size);
  return word;
}

/// Not the name of a chip or a generation, which can be any word.
std::optional<Gpu> target_if_known(std::string_view word, Vendor vendor) {
  const std::optional<Gpu> gpu =
      vendor_of(word) || leading_figure(word.substr(0, 1)) ? gpu_if_known(word) : std::nullopt;
  return gpu && gpu->kind == GpuKind::architecture && gpu->vendor() == vendor ? gpu : std::nullopt;
}

/// The targets that follow each of the list's patterns in the text, between spaces.
std::string targets_in(const Paste& paste, const TargetList& list) {
  std::vector<std::string> words;
  for (const LineParts& parts : paste.matches(list.pattern)) {
    const std::string whole = std::string(list.lead).append(parts.text.back());
    std::string_view text = whole;
    // PyTorch's list may start on a line of its own, after a prefix such as a rank.
    for (int may_skip = list.is_pytorchs ? most_prefix_words : 0; may_skip >= 0;) {
      const std::string_view word = take_word(text);
      if (!target_if_known(word.substr(word.find('=') + 1), paste.vendor)) {
        --may_skip;
        take_prefix(text, ":");
        continue;
      }
      may_skip = 0;
      // PyTorch's libraries have no PTX, whatever PyTorch itself has.
      if (!list.is_pytorchs || !word.starts_with("compute")) {
        add_once(words, (contains(word, "=") ? "-" : "") + std::string(word));
      }
    }
  }
  return join(words, " ");
}

/// A brand, or a model such as `A100` and `MI300X`. Shorter ones, as `T4`, are common as other
/// words.
bool may_start_name(std::string_view word) {
  const std::size_t digits = word.find_first_of("0123456789");
  const std::string brand = lower_case(word.substr(0, word.find_first_of("0123456789-_")));
  return is_one_of(brand,
                   "gfx nvidia geforce tesla quadro rtx gtx gt titan jetson radeon rx instinct") ||
         (word.size() >= 3 && digits <= 2 &&
          is_one_of(word.substr(0, digits), "A B H L P V GB GH MI"));
}

/// The GPUs that the text names. Of `RTX 3080 Ti`, the longest name that is known counts.
std::vector<Gpu> named_gpus(std::string_view text) {
  const std::vector<std::string_view> words = words_between(text, " \n\t,;:|'\"`()[]*");
  std::vector<Gpu> gpus;
  int places = 0;
  for (std::size_t first = 0; first < words.size() && places < most_places; ++first) {
    constexpr std::size_t most_words = 7;
    const std::size_t end =
        may_start_name(words[first]) ? std::min(first + most_words, words.size()) : first;
    places += end != first ? 1 : 0;
    std::optional<Gpu> best;
    std::string name;
    for (std::size_t last = first; last < end; ++last) {
      name.append(name.empty() ? "" : " ").append(words[last]);
      std::optional<Gpu> gpu = gpu_if_known(name);
      // With a word too many, a GPU has only the architecture and the name that was asked for.
      if (gpu && (!best || (gpu->name != name && gpu->name != best->name) ||
                  gpu->sm_count > best->sm_count)) {
        best = std::move(gpu);
        first = last;
      } else if (best && last > first + 1) {
        break;
      }
    }
    if (best && !best->arch.empty()) {
      gpus.push_back(std::move(*best));
    }
  }
  return gpus;
}

/// `12.6`, from that or from `126` as in `+cu126`, or `12060` as the CUDA API has it.
std::string version_in(std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_not_of("0123456789."));
  const int number = whole_number<int>(word).value_or(0);
  if (number >= 1000) {
    return fmt::format("{}.{}", number / 1000, number % 1000 / 10);
  }
  try {
    return nvidia_drivers.parse(number >= 90 && number < 200
                                    ? fmt::format("{}.{}", number / 10, number % 10)
                                    : std::string(word.substr(0, word.find_last_not_of('.') + 1)));
  } catch (const Error&) {
    return "";
  }
}

/// Each of its vendor's architectures once, under a product's name where the text has one.
std::vector<Gpu> gpus_in(const Paste& paste) {
  std::vector<Gpu> stated;
  for (const std::string_view pattern : stated_gpus) {
    for (LineParts& parts : paste.matches(pattern)) {
      if (const auto gpu = target_if_known(take_word(parts.text.back()), paste.vendor)) {
        stated.push_back(*gpu);
      }
    }
  }
  const std::vector<Gpu> named = named_gpus(paste.text);
  std::vector<Gpu> gpus;
  for (const Gpu& gpu : stated.empty() ? named : stated) {
    const auto same = std::ranges::find(named, base_of(gpu.arch), &Gpu::arch);
    if (gpu.vendor() == paste.vendor && std::ranges::count(gpus, gpu.arch, &Gpu::arch) == 0) {
      gpus.emplace_back(same != named.end() ? *same : gpu).arch = gpu.arch;
    }
  }
  return gpus;
}

std::string first_version(const Paste& paste, std::span<const std::string_view> patterns) {
  for (const std::string_view pattern : patterns) {
    for (const LineParts& parts : paste.matches(pattern)) {
      if (std::string version = version_in(trim(parts.text.back())); !version.empty()) {
        return version;
      }
    }
  }
  return "";
}

} // namespace

Paste::Paste(std::string_view bytes, const DiagnoseOptions& options)
    : text(clean_lines(decode_text(bytes))) {
  // An old PyTorch for ROCm gives AMD's GPUs a made-up CUDA capability.
  const auto names_amd = [](const LineParts& parts) {
    return contains_any(parts.text[0], {"Radeon", "AMD"});
  };
  if (std::ranges::any_of(matches("Found GPU* which is of"), names_amd) ||
      contains_any(lower_case(text),
                   {"hip error", "hiperror", "hip_error", "rocm error", "rocblas", "tensilelibrary",
                    "amdgcn", "+rocm", "gfx8", "gfx9", "gfx1"})) {
    vendor = Vendor::amd;
  }
  vendor = options.gpu ? options.gpu->vendor() : vendor;
  gpus = options.gpu ? std::vector{*options.gpu} : gpus_in(*this);
  for (const TargetList& list : target_lists) {
    if (targets = targets_in(*this, list); !targets.empty()) {
      target_flag = list.flag;
      lists_pytorch = list.is_pytorchs;
      break;
    }
  }
  toolkit = first_version(*this, toolkit_patterns);
  const std::string typed =
      options.gpu && options.driver.empty() ? options.gpu->driver : options.driver;
  try {
    driver = typed.empty() ? first_version(*this, driver_patterns) : nvidia_drivers.parse(typed);
  } catch (const Error& error) {
    throw_about(*find_option("driver"), error.what());
  }
}

std::vector<LineParts> Paste::matches(std::string_view pattern) const {
  const bool from_line_start = pattern.starts_with('*');
  std::string_view first_words = pattern.substr(from_line_start ? 1 : 0);
  first_words = first_words.substr(0, first_words.find_first_of("*#"));
  std::vector<LineParts> found;
  std::string_view rest = text;
  for (int places = 0; places < most_places; ++places) {
    const auto [start, end] = find_words(rest, first_words);
    if (start == std::string_view::npos) {
      break;
    }
    const std::size_t from = from_line_start ? rest.substr(0, start).rfind('\n') + 1 : start;
    if (auto parts = match_pattern(pattern, rest.substr(from, end - from + longest_message))) {
      found.push_back(std::move(*parts));
    }
    rest.remove_prefix(end);
  }
  return found;
}

} // namespace warpfit::detail
