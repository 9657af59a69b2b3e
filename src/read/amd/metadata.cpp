// What a compiler says of its kernels, as "Code Object V3 and Above Metadata" in LLVM's AMDGPUUsage
// specifies it: a map whose `amdhsa.kernels` holds one map per kernel. A code object has it as
// MessagePack, in one note for each object file that went into it. Assembly has it as YAML.
#include "read/amd/amd.hpp"
#include "read/amd/msgpack.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <map>

namespace warpfit::detail {
namespace {

/// What HIP stores for a kernel without `__launch_bounds__`.
constexpr int default_max_block_size = 1024;

using IntField = std::optional<int> KernelResources::*;

constexpr auto int_fields = std::to_array<std::pair<std::string_view, IntField>>({
    {".vgpr_count", &Kernel::registers},
    {".agpr_count", &Kernel::agprs},
    {".sgpr_count", &Kernel::sgprs},
    {".vgpr_spill_count", &Kernel::vgpr_spills},
    {".sgpr_spill_count", &Kernel::sgpr_spills},
    {".wavefront_size", &Kernel::wave_size},
    {".max_flat_workgroup_size", &Kernel::launch_bound},
});

template <class T>
T read_count(auto& input, std::string_view key) {
  const std::uint64_t value = input.number();
  if (std::cmp_greater(value, std::numeric_limits<T>::max())) {
    throw Error("damaged metadata: " + std::string(key) + " is " + std::to_string(value));
  }
  return static_cast<T>(value);
}

/// Zeros mean that nothing is required.
std::optional<Dim3> read_dims(auto& input, std::string_view key) {
  if (input.array() != 3) {
    throw Error("damaged metadata: " + std::string(key) + " does not have three sides");
  }
  const Dim3 dims{read_count<int>(input, key), read_count<int>(input, key),
                  read_count<int>(input, key)};
  return volume(dims) > 0 ? std::optional(dims) : std::nullopt;
}

/// `input` is at the value, as `MessagePack` or as `YamlValue`.
void read_field(std::string_view key, auto& input, Kernel& kernel, std::string& symbol) {
  const auto field =
      std::ranges::find_if(int_fields, [key](const auto& entry) { return entry.first == key; });
  if (field != int_fields.end()) {
    kernel.*(field->second) = read_count<int>(input, key);
  } else if (key == ".name") {
    kernel.name = input.string();
  } else if (key == ".symbol") {
    symbol = input.string();
  } else if (key == ".group_segment_fixed_size") {
    kernel.static_shared_bytes = read_count<std::uint32_t>(input, key);
  } else if (key == ".private_segment_fixed_size") {
    kernel.stack_bytes = read_count<std::uint32_t>(input, key);
  } else if (key == ".uses_dynamic_stack") {
    kernel.dynamic_stack = input.number() != 0;
  } else if (key == ".workgroup_processor_mode") {
    kernel.cu_mode = input.number() == 0;
  } else if (key == ".reqd_workgroup_size") {
    kernel.required_block_dims = read_dims(input, key);
  } else if (key == ".cluster_dims") {
    kernel.cluster_dims = read_dims(input, key);
  } else {
    input.skip();
  }
}

void add_kernel(Kernel kernel, std::string symbol, AmdMetadata& metadata) {
  if (kernel.name.empty() || symbol.empty() || !kernel.registers) {
    throw Error("damaged metadata: a kernel lacks .name, .symbol or .vgpr_count");
  }
  if (kernel.wave_size && kernel.wave_size != 32 && kernel.wave_size != 64) {
    throw Error("damaged metadata: .wavefront_size is " + std::to_string(*kernel.wave_size));
  }
  if (kernel.launch_bound == default_max_block_size || kernel.launch_bound == 0) {
    kernel.launch_bound.reset();
  }
  metadata.kernels.push_back(std::move(kernel));
  metadata.symbols.push_back(std::move(symbol));
}

/// The text after a key, as LLVM writes it: a scalar, or a list with one on each line.
struct YamlValue {
  std::string_view text;

  std::string_view string() {
    text = trim(text);
    take_prefix(text, "- ");
    const std::string_view value = trim(take_until(text, "\n"));
    return value.size() >= 2 && value.starts_with('\'') ? value.substr(1, value.size() - 2) : value;
  }
  std::uint64_t number() {
    const std::string_view word = string();
    const auto value = word == "true" || word == "false"
                           ? std::optional<std::uint64_t>(word == "true" ? 1 : 0)
                           : whole_number<std::uint64_t>(word);
    return value ? *value : throw Error("damaged metadata: " + in_quotes(word) + " is no number");
  }
  static std::uint64_t array() { return 3; } ///< Only shapes are read.
  static void skip() {}
};

/// LLVM starts each kernel with a dash at an indent of 2, and has its keys at an indent of 4.
void read_yaml_kernels(std::string_view yaml, AmdMetadata& metadata) {
  take_until(yaml, "\n  - .");
  while (!yaml.empty()) {
    Kernel kernel;
    std::string symbol;
    for (std::string_view fields = take_until(yaml, "\n  - ."); !fields.empty();) {
      YamlValue value{take_until(fields, "\n    .")};
      read_field('.' + std::string(take_until(value.text, ":")), value, kernel, symbol);
    }
    add_kernel(std::move(kernel), std::move(symbol), metadata);
  }
}

/// The directives that make each kernel's descriptor, which can ask for more than the code uses.
void apply_directives(std::string_view text, AmdMetadata& metadata) {
  std::map<std::string_view, std::string_view> directives;
  for (take_until(text, ".amdhsa_kernel "); !text.empty(); take_until(text, ".amdhsa_kernel ")) {
    const std::string_view name = trim(take_until(text, "\n"));
    directives[name] = take_until(text, ".end_amdhsa_kernel");
  }
  for (Kernel& kernel : metadata.kernels) {
    const auto figure = [&](std::string_view key) {
      return whole_number<int>(YamlValue{text_after(directives[kernel.name], key)}.string());
    };
    kernel.descriptor_vgprs = figure(".amdhsa_next_free_vgpr ");
    if (const std::optional<int> wgp_mode = figure(".amdhsa_workgroup_processor_mode ")) {
      kernel.cu_mode = wgp_mode == 0;
    }
  }
}

} // namespace

void read_metadata_note(Bytes note, AmdMetadata& metadata) {
  MessagePack input(note);
  for (std::uint64_t keys = input.map(); keys > 0; --keys) {
    const std::string_view key = input.string();
    if (key == "amdhsa.kernels") {
      for (std::uint64_t left = input.array(); left > 0; --left) {
        Kernel kernel;
        std::string symbol;
        for (std::uint64_t fields = input.map(); fields > 0; --fields) {
          read_field(input.string(), input, kernel, symbol);
        }
        add_kernel(std::move(kernel), std::move(symbol), metadata);
      }
    } else if (key == "amdhsa.target") {
      metadata.target = input.string();
    } else {
      input.skip();
    }
  }
  ++metadata.notes;
}

bool read_amd_assembly(std::string_view text, const Member& member, Sink& sink) {
  constexpr std::string_view list = "\namdhsa.kernels:";
  constexpr std::string_view end = ".end_amdgpu_metadata";
  bool found = false;
  // A bundle has one module for each target, and each module ends with its metadata.
  for (; contains(text_after(text, ".amdgpu_metadata"), list); found = true) {
    const bool is_whole = contains(text, end);
    const std::string_view module = take_until(text, end);
    const std::string target = amd_target_in_name(text_after(
        module, contains(module, "amdhsa.target:") ? "amdhsa.target:" : ".amdgcn_target"));
    if (!is_whole || target.empty()) {
      throw Error("damaged: the assembly's metadata is cut short, or names no target");
    }
    add_bare_code(member, Vendor::amd, {target}, sink, [&] {
      AmdMetadata metadata;
      std::string_view kernels = text_after(module, list);
      read_yaml_kernels(take_until(kernels, "\namdhsa."), metadata);
      apply_directives(module, metadata);
      return std::move(metadata.kernels);
    });
  }
  return found;
}

} // namespace warpfit::detail
