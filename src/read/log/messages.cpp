// The errors and warnings that warpfit explains, each with its figures, its cause and its cure. A
// new one is a row of the table at the end.
//
// The wording is that of ptxas and nvlink 13.0, of LLVM's AMDGPU back end, of the CUDA and HIP
// runtimes, and of the frameworks named. NVIDIA's JIT compiler prints what ptxas does, without that
// name.
#include "read/log/log.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"
#include "vendor/backend.hpp"
#include "vendor/nvidia/target.hpp"

#include <warpfit/model/amd_architecture.hpp>
#include <warpfit/model/nvidia_architecture.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace warpfit::detail {
namespace {

/// That `subject` has `needed` of `unit`, which is over the limit.
Meaning over_limit(std::string_view code, std::string_view subject, Count needed,
                   std::string_view unit, Count limit, std::string_view cure) {
  const std::string cause =
      fmt::format("{} {} {}, {} over the limit of {}", subject, grouped(needed), unit,
                  grouped(needed - limit), grouped(limit));
  return needed > limit ? Meaning{cause, std::string(cure), code, needed, limit} : Meaning();
}

/// `out of resource: shared memory, Required: 147456, Hardware limit: 101376.` Triton 1 has no
/// commas or spaces between the parts, and Inductor names the kernel in place of the resource.
Meaning out_of_resource(const LineParts& parts) {
  const std::string resource =
      replace_all(trim(parts.text[0].substr(0, parts.text[0].find(','))), "\n", " ");
  const auto sentence = [&](std::string_view code, std::string_view unit, std::string_view cure) {
    return over_limit(code, "a Triton kernel cannot launch: it needs", parts.figures[0], unit,
                      parts.figures[1], cure);
  };
  if (resource.starts_with("shared")) {
    return sentence("shared_memory", "bytes of shared memory",
                    "That limit is the GPU's, for one block. Each pipeline stage keeps its own "
                    "tiles there, so lower num_stages, or halve a BLOCK size");
  }
  if (resource.starts_with("triton_")) {
    return sentence("shared_memory", "bytes of shared memory",
                    "torch.compile chose tiles that are too large for this GPU. Compile without "
                    "max-autotune or, for flex_attention, give smaller BLOCK sizes and num_stages "
                    "in kernel_options");
  }
  if (resource.starts_with("tensor")) {
    return sentence("tensor_memory", "columns of tensor memory",
                    "Its accumulators are kept there, so halve a BLOCK size");
  }
  if (resource == "threads") {
    return sentence("block_size", "threads in a block",
                    "The kernel's registers allow no more, so lower num_warps, or set maxnreg");
  }
  return resource.empty()
             ? Meaning()
             : sentence("", "of " + in_quotes(resource), "Lower num_stages, or halve a BLOCK size");
}

/// How to have `bytes` of shared memory where a kernel may declare only `limit`.
std::string shared_memory_cure(Count bytes, Count limit) {
  std::vector<std::string> roomy;
  bool all = true;
  int most = 0;
  int static_limit = 0;
  for (int sm = 0; sm <= nvidia::last_sm; ++sm) {
    const nvidia::Architecture row = nvidia::architecture(sm);
    if (row.known() && row.sm == sm && row.shared_per_block_opt_in > row.shared_per_block) {
      most = std::max(most, row.shared_per_block_opt_in);
      static_limit = row.shared_per_block;
      all = all && row.shared_per_block_opt_in >= bytes;
      if (row.shared_per_block_opt_in >= bytes) {
        roomy.push_back(NvidiaTarget{sm}.name());
      }
    }
  }
  if (roomy.empty()) {
    return fmt::format("Shrink its __shared__ arrays: no GPU gives a block over {}", grouped(most));
  }
  if (limit < static_limit) {
    return "Shrink its __shared__ arrays, or build for a newer architecture";
  }
  return fmt::format("Shrink its __shared__ arrays, or make them one extern __shared__ array: give "
                     "its size in the launch, after cudaFuncSetAttribute(kernel, "
                     "cudaFuncAttributeMaxDynamicSharedMemorySize, {}). That works {}",
                     bytes, all ? "from " + roomy.front() + " on" : "only on " + listed(roomy));
}

/// `Entry function 'k' uses too much shared data (0xd000 bytes + 0x10 bytes system, 0xc000 max)`
Meaning uses_too_much(const LineParts& parts) {
  const std::string_view name = text_after(parts.text[0], "Entry function ");
  const std::string_view what = parts.text[1];
  const std::string_view figures = parts.text[2];
  const auto used =
      leading_figure(figures.starts_with("bank") ? text_after(figures, ",") : figures);
  const auto limit = leading_figure(figures.substr(figures.rfind(',') + 1));
  if (!used || !limit) {
    return {};
  }
  const Count bytes = *used + leading_figure(text_after(figures, "+")).value_or(0);
  const auto sentence = [&](std::string_view code, std::string_view noun, std::string_view cure) {
    return over_limit(code, (name.empty() ? "a file" : shown_function(name)) + " has", bytes,
                      fmt::format("bytes of {}", noun), *limit, cure);
  };
  if (what.starts_with("shared")) {
    return sentence("shared_memory", "static shared memory", shared_memory_cure(bytes, *limit));
  }
  if (what.starts_with("local")) {
    return sentence("stack", "local memory for each thread",
                    "Move its large arrays to global memory");
  }
  if (what.starts_with("parameter")) {
    return sentence("", "parameters", "Pass a pointer to the large ones instead");
  }
  return contains(what, "constant")
             ? sentence("", "constant memory", "Make the largest __constant__ arrays __device__")
             : Meaning();
}

/// `entry function 'k' with max regcount of 80 calls function 'f' with regcount of 96`
Meaning callee_needs_more(const LineParts& parts) {
  return {
      fmt::format("{} may use {} registers, by its launch bounds or a register cap, but calls "
                  "{}, which was compiled on its own and uses {}",
                  shown_function(parts.text[0]), parts.figures[0], shown_function(parts.text[2]),
                  parts.figures[1]),
      fmt::format("Compile that function with -maxrregcount={}, which may make it spill; or let "
                  "it be inlined, as with -dlto; or loosen the kernel's bounds",
                  parts.figures[0])};
}

constexpr const char* raise_cap = "Raise -maxrregcount or __maxnreg__, or ask "
                                  "__launch_bounds__ for fewer threads or blocks";

Meaning allocation_failed(const LineParts& parts) {
  return {fmt::format("a kernel cannot be compiled in {} registers, even with spills",
                      parts.figures[0]),
          raise_cap};
}

Meaning too_few_registers(const LineParts& parts) {
  std::string_view name = text_after(parts.text[0], " in function ");
  return {fmt::format("{} may use {} registers, and one instruction needs {}",
                      shown_function(take_until(name, ". Try")), parts.figures[0],
                      parts.figures[1]),
          raise_cap};
}

Meaning launch_refused(const LineParts& /*parts*/) {
  return {"a launch was refused for too many resources. The usual cause is a block whose threads "
          "need more registers than a block may have",
          "Launch fewer threads in a block, or give the kernel __launch_bounds__. For the largest "
          "size, run `warpfit report` on the binary or on a log of -Xptxas -v",
          "registers_per_block"};
}

Meaning over_kernel_limit(const LineParts& parts) {
  return over_limit("block_size", "the launch has", parts.figures[0], "threads in a block",
                    parts.figures[1],
                    "The limit follows from the kernel's registers. Launch fewer threads, as "
                    "launch_configuration suggests");
}

Meaning bad_configuration(const LineParts& /*parts*/) {
  return {
      "a size of the launch is zero or too large. A grid of 0 blocks, as from an empty input, "
      "is the commonest. A block may have 1,024 threads and a z of 64, and a grid's y and z may "
      "be 65,535",
      "Print the grid and the block of the launch, or the shapes of its tensors, and check them "
      "with `warpfit calc --gpu NAME --grid X,Y,Z --block X,Y,Z`. Skip empty launches, and "
      "split a batch that is too large"};
}

/// The error alone says nothing, so it must be on the line that tells of the launch.
Meaning invalid_launch(const LineParts& parts) {
  if (contains(parts.text[0], "\n")) {
    return {};
  }
  return {"the launch was refused as invalid. The usual causes are more shared memory than the GPU "
          "has, over 48 KiB of it without opting in, a block that is over the kernel's bound, and "
          "a grid that is empty or has a y or z over 65,535",
          "Check the launch with `warpfit explain BINARY --gpu NAME --block N --grid X,Y,Z "
          "--dynamic-shared BYTES`"};
}

Meaning cooperative_grid(const LineParts& /*parts*/) {
  return {
      "all blocks of a cooperative launch must be on the GPU at once, and this grid has too many",
      "Launch at most the multiprocessors times the blocks that fit on each, and loop over the "
      "rest. `warpfit explain BINARY --gpu NAME --block N` prints that number"};
}

Meaning bad_cluster(const LineParts& /*parts*/) {
  return {"the launch's clusters are not valid. The grid must be a multiple of the cluster on each "
          "side, a cluster may have 8 blocks unless the program allows more, and GPUs before 9.0 "
          "have none",
          "Check the launch with `warpfit calc --gpu NAME --cluster X,Y,Z --grid X,Y,Z`"};
}

/// The name may have been demangled, and so hold commas.
Meaning spill_warning(const LineParts& parts) {
  const std::size_t comma = parts.text[0].rfind(',');
  const auto stores = leading_figure(parts.text[0].substr(comma + 1));
  return {stores ? fmt::format("ptxas warns that {} spills: {} bytes of stores and {} of loads",
                               shown_function(parts.text[0].substr(0, comma)), grouped(*stores),
                               grouped(parts.figures[0]))
                 : ""};
}

/// `Value of threads per SM for entry k is out of range. .minnctapersm will be ignored`
Meaning bound_out_of_range(const LineParts& parts) {
  const std::string_view what = parts.text[0];
  if (!contains(parts.text[2], "minnctapersm")) {
    return {fmt::format("ptxas ignored a bound of {}: its {} is out of the architecture's range",
                        shown_function(parts.text[1]), in_quotes(what))};
  }
  return {
      fmt::format("ptxas ignored the blocks in the __launch_bounds__ of {}, since an SM cannot "
                  "hold that many {}, so they do not cap its registers. Ask for fewer blocks on "
                  "that architecture",
                  shown_function(parts.text[1]), what == "threads per SM" ? "threads" : "blocks")};
}

Meaning bound_too_large(const LineParts& parts) {
  return {fmt::format("ptxas ignored a bound of {}, which is over the limit for {}",
                      shown_function(parts.text[1]),
                      in_quotes(text_after(parts.text[0], "Too many ")))};
}

Meaning setmaxnreg_ignored(const LineParts& parts) {
  constexpr auto reasons = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"unable to determine", "it cannot tell how many registers the kernel starts with. Give "
                              "__launch_bounds__ both threads and blocks, or use __maxnreg__"},
      {"across compilation units", "the code is compiled separately. Build it without -rdc"},
      {"into ", "the kernel calls an external function, such as printf or assert. Remove the call"},
      {"debugging", "this is a debug build"},
      {"minimum register", "a count is below what the code needs. Raise the lowest one"},
  });
  const auto reason = std::ranges::find_if(
      reasons, [&](const auto& known) { return contains(parts.text[2], known.first); });
  return {
      fmt::format("ptxas ignored setmaxnreg, so every warp keeps the registers that it starts "
                  "with: {}",
                  reason != reasons.end() ? std::string(reason->second) : in_quotes(parts.line))};
}

/// `local memory (81920) exceeds limit (65536) in function 'k'`; clang leaves out `function`.
Meaning too_much_lds(const LineParts& parts) {
  const Count bytes = parts.figures[0];
  std::string_view name = text_after(parts.text[1].substr(0, parts.text[1].find('\n')), ") in ");
  take_prefix(name, "function ");
  std::vector<std::string> roomy;
  for (int machine = 0; machine <= amd::last_machine; ++machine) {
    const amd::Architecture row = amd::architecture_of_machine(machine);
    if (row.known() && row.lds_per_workgroup >= bytes &&
        !std::string(row.name).ends_with("generic")) {
      roomy.emplace_back(row.name);
    }
  }
  std::ranges::sort(roomy, arch_less);
  constexpr std::size_t most_listed = 6;
  return over_limit("shared_memory", (name.empty() ? "a kernel" : shown_function(name)) + " has",
                    bytes, "bytes of LDS", parts.figures[1],
                    "Shrink its __shared__ arrays: dynamic shared memory has the same limit" +
                        (roomy.empty() || roomy.size() > most_listed
                             ? ""
                             : ". That much fits only on " + listed(roomy)));
}

/// `failed to meet occupancy target given by 'amdgpu-waves-per-eu' in 'k': desired occupancy was 8,
/// final occupancy is 4`
Meaning missed_occupancy(const LineParts& parts) {
  return {fmt::format("the compiler missed the launch bounds of {}: they ask for {} per SIMD, and "
                      "its registers or LDS allow {}",
                      shown_function(parts.text[1]), counted(parts.figures[0], "wave"),
                      parts.figures[1])};
}

using enum LogMessage::Effect;

constexpr std::string_view smaller_tile = "Use a smaller tile, or fewer pipeline stages.";
constexpr std::string_view in_xla =
    "In a Pallas or Triton kernel, use smaller blocks or a lower num_stages. For a product that "
    "XLA itself made, try XLA_FLAGS=--xla_gpu_enable_triton_gemm=false.";

/// Of the rows with one code, those with figures come first.
constexpr auto messages = std::to_array<LogMessage>({
    {"out of resource: *Required:#Hardware limit*:#", fails_launch, "failed_launch",
     out_of_resource},
    {"* uses too much * (* max)", fails_build, "failed_build", uses_too_much},
    {"ntry function * with max regcount of # calls function * with regcount of #", fails_build,
     "failed_build", callee_needs_more},
    {"Register allocation failed*register count of #", fails_build, "failed_build",
     allocation_failed},
    {"Insufficient registers (#register target of#", fails_build, "failed_build",
     too_few_registers},
    {"The kernel uses # registers per work-item for a total of #", needs_more,
     "registers_per_block"},
    {"threads per block exceeds kernel limit (#>#", needs_more, "block_size", over_kernel_limit},
    {"too many resources requested for launch", fails_launch, "failed_launch", launch_refused},
    {"Registers are spilled to local memory in function * bytes spill stores,#", warns,
     "compiler_spills", spill_warning},
    {"Value of * for entry * is out of range. *", warns, "ignored_launch_bounds",
     bound_out_of_range},
    {"* specified for entry *, will be ignored", warns, "ignored_launch_bounds", bound_too_large},
    {"Performance Loss*setmaxnreg* ignored*", warns, "ignored_setmaxnreg", setmaxnreg_ignored},
    {"local memory (#exceeds limit (#", fails_build, "failed_build", too_much_lds},
    {"failed to meet occupancy target* in *: desired occupancy was#final occupancy is#", warns,
     "ignored_launch_bounds", missed_occupancy},

    {"Launch Out Of Resources", needs_more, "registers_per_block", launch_refused},
    {"invalid configuration argument", needs_more, "invalid_configuration", bad_configuration},
    {"ErrorInvalidConfiguration", needs_more, "invalid_configuration", bad_configuration},
    {"Failed to launch*invalid argument", common_words, "invalid_configuration", invalid_launch},
    {"LaunchKernel*invalid argument", needs_more, "invalid_configuration", invalid_launch},
    {"LaunchKernel*ErrorInvalidValue", needs_more, "invalid_configuration", invalid_launch},
    {"too many blocks in cooperative launch", needs_more, "cooperative_grid", cooperative_grid},
    {"CooperativeLaunchTooLarge", needs_more, "cooperative_grid", cooperative_grid},
    {"cluster misconfiguration", common_words, "cluster_size", bad_cluster},
    {"InvalidClusterSize", common_words, "cluster_size", bad_cluster},

    {"is not compatible with the current PyTorch installation", needs_more, "no_code", nullptr,
     "pytorch"},
    {"PyTorch no longer supports this GPU", needs_more, "no_code", nullptr, "pytorch"},
    {"cuda capability supported by this version of PyTorch", needs_more, "no_code", nullptr,
     "pytorch"},
    {"the CCs this version of PyTorch was built for", needs_more, "no_code", nullptr, "pytorch"},
    {"no kernel image is available", needs_more, "no_code"},
    {"NoKernelImageForDevice", needs_more, "no_code"},
    {"NoBinaryForGpu", needs_more, "no_code"},
    {"Unable to find code object for all current devices", needs_more, "no_code"},
    {"No compatible code objects found", needs_more, "no_code"},
    {"TensileLibrary*for GPU arch", needs_more, "no_code"},
    {"has no device code compatible with", needs_more, "no_code"},      // llama.cpp
    {"The minimum required Cuda capability is", needs_more, "no_code"}, // TensorFlow
    // A broken build or installation gives these too.
    {"invalid device function", needs_more, "no_code", nullptr, "likely"},
    {"ErrorInvalidDeviceFunction", needs_more, "no_code", nullptr, "likely"},
    {"Cannot read*TensileLibrary", needs_more, "no_code", nullptr, "likely"},
    {"Could not load*TensileLibrary", needs_more, "no_code", nullptr, "likely"},
    {"TensileLibrary.dat not found", needs_more, "no_code", nullptr, "likely"},
    {"Unsupported gpu architecture '*'", needs_more, "unsupported_target"},
    {"Value '*' is not defined for option 'gpu-", needs_more, "unsupported_target"},

    {"PTX was compiled with an unsupported toolchain", needs_more, "driver_too_old", nullptr,
     "ptx"},
    {"UnsupportedPtxVersion", needs_more, "driver_too_old", nullptr, "ptx"},
    {"Unsupported .version #current version is #", needs_more, "driver_too_old", nullptr, "ptxas"},
    {"NVIDIA driver on your system is too old", needs_more, "driver_too_old", nullptr, "code"},
    {"not supported in the installed CUDA driver", needs_more, "driver_too_old", nullptr, "code"},
    {"unsatisfied condition: cuda>=#", needs_more, "driver_too_old", nullptr, "image"},
    {"driver version is insufficient for CUDA runtime", needs_more, "driver_too_old", nullptr,
     "runtime"},
    {"ErrorInsufficientDriver", needs_more, "driver_too_old", nullptr, "runtime"},

    // The first figure is the bytes that were asked for, and the second the limit.
    {"Shared memory size limit exceeded: requested#available:#", needs_more, "shared_memory",
     nullptr, in_xla},
    {"requested shared memory size of#allowed size of#", needs_more, "shared_memory", nullptr,
     smaller_tile}, // IREE
    {"requires #bytes shared memory but device supports#", needs_more, "shared_memory", nullptr,
     smaller_tile}, // TensorRT-LLM
    {"shared memory exceeds current GPU arch*Allocated:#Max:#", needs_more, "shared_memory",
     nullptr, smaller_tile}, // CuTe DSL
    {"configure kernel dynamic shared memory* kernel for #maximum available is#", needs_more,
     "shared_memory", nullptr,
     "Use smaller tiles. If only the backward kernel is named and you need no gradients, set "
     "enable_backward=False."}, // Warp
    {"Failed to set the allowed dynamic shared memory size to#", needs_more, "shared_memory",
     nullptr, "Lower num_stages, or the block sizes such as block_M and block_N."}, // TileLang
    {"Shared memory size limit exceeded", needs_more, "shared_memory", nullptr, in_xla},
    {"Shared memory requested exceeds", needs_more, "shared_memory", nullptr, in_xla},
    {"out of resource: shared memory", needs_more, "shared_memory", nullptr,
     "Lower num_stages, or halve a BLOCK size."},
    // CUTLASS, its attention kernels, and programs' own checks.
    {"does not have enough shared-memory", common_words, "shared_memory", nullptr, smaller_tile},
    {"Exceeds maximum shared memory", common_words, "shared_memory", nullptr, smaller_tile},
    {"too much shared memory", common_words, "shared_memory", nullptr, smaller_tile},
    {"SMEM usage exceeded capacity", needs_more, "shared_memory", nullptr, smaller_tile},
    {"cudaFuncSetAttribute() returned error: invalid argument", needs_more, "shared_memory",
     nullptr, smaller_tile},
});

} // namespace

std::span<const LogMessage> log_messages() { return messages; }

} // namespace warpfit::detail
