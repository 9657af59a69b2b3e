// The launch settings that Triton, and so torch.compile, keeps beside each binary in its cache.
//
// A cache has a folder for each compile, with NAME.json beside NAME.cubin or NAME.hsaco. The file
// is not documented; these are the members that Triton's own launcher reads:
//
//   num_warps      the total, after warp specialisation
//   target         {"backend", "arch", "warp_size"}; a list, or absent, before Triton 3
//   shared         dynamic shared bytes
//   num_ctas       blocks in a cluster; up to 3.4, `cluster_dims` has its shape
//   tmem_size      tensor memory columns; absent or null where there is none
//
// NVIDIA Warp keeps MODULE.meta beside MODULE.sm90.cubin or MODULE.sm90.ptx. It is a JSON object
// with each kernel's dynamic shared bytes, under the kernel's name and `_smem_bytes`.
#include "io/files.hpp"
#include "io/json.hpp"
#include "read/reader.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <climits>
#include <map>

namespace warpfit::detail {
namespace {

/// For code that does not record its own.
constexpr int usual_warp_size = 32;

/// Far above any hardware's, and small enough to multiply.
constexpr int most_of_a_kind = 1024;

[[noreturn]] void throw_damaged(const std::string& cause) {
  throw Error("the Triton metadata beside it " + cause + ", so its launch is not known");
}

std::optional<int> within(const JsonValue& value, const char* key, int least, int most) {
  if (value.kind == JsonValue::Kind::null) {
    return std::nullopt;
  }
  if (!value.integer || *value.integer < least || *value.integer > most) {
    throw_damaged("has an impossible \"" + std::string(key) + '"');
  }
  return static_cast<int>(*value.integer);
}

/// Throws, and leaves `kernel` as it was, if a figure is impossible.
void apply_launch(const JsonValue& file, Kernel& kernel) {
  const auto number = [&](const char* key, int least, int most = most_of_a_kind) {
    return within(file[key], key, least, most);
  };
  // The backend's own `warp_size` is what the launcher uses, so the target's is only a fallback.
  const JsonValue& owner = file.find("warp_size") != nullptr ? file : file["target"];
  const int warp_size = within(owner["warp_size"], "warp_size", 1, most_of_a_kind)
                            .value_or(kernel.wave_size.value_or(usual_warp_size));
  const std::optional<int> warps = number("num_warps", 1);
  KernelMetadata metadata = {.block_size = warps ? std::optional(*warps * warp_size) : warps,
                             .dynamic_shared_bytes = number("shared", 0, INT_MAX),
                             .tensor_memory_columns = number("tmem_size", 0, INT_MAX),
                             .num_warps = warps,
                             .num_stages = number("num_stages", 0)};
  metadata.cooperative = file["launch_cooperative_grid"].kind == JsonValue::Kind::yes;
  // One block is an ordinary launch, which needs no support for clusters.
  if (const int blocks = number("num_ctas", 1).value_or(1); blocks > 1) {
    metadata.cluster_size = blocks;
    const std::vector<JsonValue>& sides = file["cluster_dims"].items;
    const auto side = [&](std::size_t axis) {
      return within(sides[axis], "cluster_dims", 1, most_of_a_kind).value_or(1);
    };
    // A shape matters only where the cluster is not one row.
    const Dim3 shape = sides.size() == 3 ? Dim3{side(0), side(1), side(2)} : Dim3{};
    if (!kernel.cluster_dims && volume(shape) == blocks && shape.x != blocks) {
      kernel.cluster_dims = shape;
    }
  }
  kernel.metadata = metadata;
}

/// The file beside `code`, unless it is sound JSON of another kind.
std::optional<JsonValue> triton_file(const Member& code) try {
  const std::optional<Blob> data = code.sibling(".json");
  Buffer buffer;
  const std::string text =
      data ? decode_text(data->peek(0, limits::triton_metadata_bytes, buffer).text()) : "";
  if (!data || data->size() > limits::triton_metadata_bytes) {
    if (contains_any(text, {"\"num_warps\"", "\"warp_size\""}) && !contains(text, "\"schema\"")) {
      throw_damaged("is over the limit of 1 MiB");
    }
    return std::nullopt;
  }
  // A file that was cut or overwritten has lost the keys that would show it to be Triton's.
  std::optional<JsonValue> file = parse_json(text);
  if (!file) {
    throw_damaged(is_lfs_pointer(Bytes(text)) ? "is a Git LFS pointer" : "is not valid JSON");
  }
  const auto has = [&](const char* key) { return file->find(key) != nullptr; };
  if (!has("num_warps") && has("target") && has("shared") && contains(text, "\"warp_size\"")) {
    throw_damaged("has no \"num_warps\"");
  }
  return has("num_warps") ? std::move(file) : std::nullopt;
} catch (const ReadError& error) {
  throw_damaged("cannot be read (" + std::string(error.what()) + ")");
}

/// Gives the launch to the kernel that it names.
void join_launch(const JsonValue& file, std::vector<Kernel>& kernels, const Member& code,
                 Sink& sink) {
  const std::string& name = file["name"].text;
  const auto named = name.empty() && kernels.size() == 1
                         ? kernels.begin()
                         : std::ranges::find(kernels, name, &Kernel::name);
  if (named != kernels.end()) {
    apply_launch(file, *named);
  } else {
    sink.diagnose(Severity::warning, "metadata_mismatch", code.name,
                  "the Triton metadata beside it was not used: it is for the kernel " +
                      in_quotes(name) + ", which is not here");
  }
}

/// Whether the file beside `code` is Triton's, or is too damaged to tell.
bool has_triton_file(const Member& code) try {
  return triton_file(code).has_value();
} catch (const Error&) {
  return true;
}

/// The same code, named without its architecture. Nothing unless it is named as Warp names it.
std::optional<Member> warp_module(Member code) {
  std::string& path = code.siblings ? code.inner_path : code.disk_path;
  const std::size_t arch = path.rfind(".sm");
  if (arch == std::string::npos || !last_parts(path).starts_with("wp_")) {
    return std::nullopt;
  }
  path.resize(arch + 3);
  return code;
}

void join_warp_file(const Member& module, std::vector<Kernel>& kernels) {
  const std::optional<Blob> data = module.sibling(".meta");
  Buffer buffer;
  const std::optional<JsonValue> file =
      parse_json(data ? decode_text(data->peek(0, limits::listing_bytes, buffer).text()) : "{}");
  if (!file || file->kind != JsonValue::Kind::object) {
    throw Error("the .meta file beside it is not a JSON object, so its shared memory is not known");
  }
  std::map<std::string_view, int> sizes;
  for (const JsonValue& item : file->items) {
    const Count bytes = item.integer.value_or(-1);
    if (item.key.ends_with("_smem_bytes") && (bytes < 0 || bytes > INT_MAX)) {
      throw Error("the .meta file beside it has an impossible " + in_quotes(item.key));
    }
    sizes[item.key] = static_cast<int>(bytes);
  }
  for (Kernel& kernel : kernels) {
    if (const auto bytes = sizes.find(kernel.name + "_smem_bytes"); bytes != sizes.end()) {
      kernel.metadata.dynamic_shared_bytes = bytes->second;
    }
  }
}

} // namespace

void add_bare_code(const Member& member, Vendor vendor, CodeEntry entry, Sink& sink,
                   const std::function<std::vector<Kernel>()>& decode) {
  entry.stored_bytes = static_cast<Count>(member.data.size());
  const Unit& unit = sink.add_unit({member.name, vendor, {std::move(entry)}, true});
  // The metadata is an input, which `-o` must not replace, even where the code is not decoded.
  if (is_watching() && has_triton_file(member)) {
    note_input(member.sibling_path(".json"));
  }
  const std::optional<Member> module = warp_module(member);
  if (is_watching() && module && !module->sibling_path(".meta").empty()) {
    note_input(module->sibling_path(".meta"));
  }
  std::vector<Kernel> kernels = unit.chosen[0] ? decode() : std::vector<Kernel>();
  sink.attempt(member.name, [&] {
    if (const std::optional<JsonValue> file =
            kernels.empty() ? std::nullopt : triton_file(member)) {
      join_launch(*file, kernels, member, sink);
    } else if (module && !kernels.empty()) {
      join_warp_file(*module, kernels);
    }
  });
  sink.add_kernels(unit, 0, std::move(kernels));
}

} // namespace warpfit::detail
