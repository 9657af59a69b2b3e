// Finds the known messages in a text, and explains each kind once. The limits come from the model.
#include "diagnose/paste.hpp"

#include "io/files.hpp"
#include "names/labels.hpp"
#include "os/file.hpp"
#include "read/input.hpp"
#include "read/nvidia/ptx.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "vendor/backend.hpp"
#include "vendor/kernel_model.hpp"

#include <fmt/core.h>

namespace warpfit {
namespace detail {
namespace {

/// Its limits on registers, blocks and grids are those of every NVIDIA GPU in use.
constexpr std::string_view usual_gpu = "sm_80";

/// `figures` are the bytes that were asked for and the limit, as far as the message has them.
void explain_shared(const Paste& paste, std::span<const Count> figures, ErrorFinding& finding) {
  // Every GPU has at least this much, so a smaller figure was cut short.
  const auto figure = [&](std::size_t index) {
    return index < figures.size() && figures[index] >= 16384 ? std::optional(figures[index])
                                                             : std::nullopt;
  };
  const std::optional<Count> needed = finding.needed = figure(0);
  std::optional<Count>& limit = finding.limit = figure(1);
  if (const Gpu* gpu = paste.gpu(); gpu != nullptr && !limit) {
    finding.gpu = gpu->name;
    limit =
        KernelModel(gpu->limits, describe_kernel(*gpu, {.registers = 1}), {}).dynamic_budget(1, 1);
  }
  finding.cause = "The kernel asks for " + (needed ? grouped(*needed) + " bytes of" : "more") +
                  " shared memory";
  if (!limit || !needed) {
    finding.cause += fmt::format("{} than this GPU gives a block{}.", needed ? ", more" : "",
                                 limit ? ", which is " + counted(*limit, "byte")
                                       : "; --gpu NAME shows the limit");
  } else {
    finding.cause += fmt::format(
        fmt::runtime(needed > limit ? ", which is {} over this GPU's limit of {}."
                                    : ". Its static shared memory counts too, and only {} of this "
                                      "GPU's {} are left for that."),
        grouped(std::abs(*needed - *limit)), grouped(*limit));
  }
}

/// With figures from the message, or from a compiler's log in the same text.
void explain_registers(const Paste& paste, std::span<const Count> figures, ErrorFinding& finding) {
  std::vector<Kernel> kernels = logged_kernels(paste.text);
  const Gpu usual = find_gpu(usual_gpu);
  if (figures.size() == 2) {
    kernels = {describe_kernel(usual, {.registers = clamp_to_int(figures[0])})};
    finding.needed = figures[1];
  }
  const Kernel* worst = nullptr;
  for (const Kernel& kernel : kernels) {
    const Gpu* gpu = kernel.arch.empty() ? &usual : nullptr;
    gpu = paste.gpu() != nullptr && paste.gpu()->vendor() == kernel.vendor ? paste.gpu() : gpu;
    const Plan planned = plan(kernel, gpu, {.block = Dim3{finding.needed.value_or(1024), 1, 1}});
    if (std::ranges::count(planned.problems, finding.code, &Problem::code) != 0 &&
        planned.max_block_size && (worst == nullptr || planned.max_block_size < finding.limit)) {
      worst = &kernel;
      finding.limit = planned.max_block_size;
    }
  }
  if (worst == nullptr) {
    return;
  }
  const std::string most = grouped(*finding.limit);
  finding.kernel = worst->name;
  finding.cause = fmt::format("The kernel{} has {} registers for each thread, so a block of it can "
                              "have at most {} threads{}.",
                              worst->name.empty() ? "" : " " + quoted_name(*worst),
                              worst->registers.value_or(0), most,
                              finding.needed ? ", not " + grouped(*finding.needed) : "");
  finding.steps = {finding.needed ? "Use work-groups of at most " + most + " work-items."
                                  : "Launch at most " + most +
                                        " threads in a block. Or let the compiler use fewer "
                                        "registers, which may spill, by giving the kernel your "
                                        "block size in __launch_bounds__."};
}

ErrorFinding explain(const Paste& paste, const LogMessage& message, const LineParts& parts) {
  const Meaning meaning = message.wording != nullptr ? message.wording(parts) : Meaning();
  ErrorFinding finding{.code = std::string(meaning.code.empty() ? message.code : meaning.code),
                       .cause = meaning.cause.empty() ? "" : capitalised(meaning.cause) + '.',
                       .needed = meaning.needed,
                       .limit = meaning.limit,
                       .steps = {meaning.cure + '.'}};
  const Gpu* gpu = paste.gpu();
  if (finding.code == "no_code") {
    explain_no_code(paste, message.detail, finding);
  } else if (finding.code == "unsupported_target") {
    explain_refused_target(paste, unquoted(parts.text[0]), finding);
  } else if (message.detail == "ptxas") {
    explain_old_ptxas(parts, finding);
  } else if (finding.code == "driver_too_old") {
    explain_old_driver(paste, message.detail, finding);
  } else if (finding.code == "registers_per_block") {
    explain_registers(paste, parts.figures, finding);
  } else if (finding.code == "shared_memory" && message.wording == nullptr) {
    explain_shared(paste, parts.figures, finding);
    finding.steps = {std::string(message.detail)};
  } else if (finding.code == "cooperative_grid" && gpu != nullptr && gpu->sm_count) {
    finding.gpu = gpu->name;
    finding.cause +=
        fmt::format(" The {} has {}, so at one block each the most is {}.", gpu->name,
                    counted(*gpu->sm_count, words_for(gpu->vendor()).sm), *gpu->sm_count);
  }
  std::vector<std::string> steps;
  std::ranges::transform(finding.steps, std::back_inserter(steps), &Message::text);
  finding.cure = join(steps, "\n");
  return finding;
}

} // namespace

std::vector<Kernel> logged_kernels(std::string_view text) {
  const Input log{"paste", std::as_bytes(std::span(text))};
  return scan({&log, 1}, {.jobs = 1}).kernels;
}

std::optional<std::string> error_text_in(const Input& input) try {
  const os::FileStatus file = is_on_disk(input) ? os::status_of(input.path) : os::FileStatus{};
  const Blob data =
      file.is_regular() && file.size <= limits::paste_bytes ? Blob::glance(input.path) : Blob();
  Buffer buffer;
  const Bytes head = data.peek(0, format_head_bytes, buffer);
  if (!may_be_text({}, head) || is_code_or_container(head) || parse_ptx_header(head.text())) {
    return std::nullopt;
  }
  const std::string text(data.read_all(buffer).text());
  const std::string decoded = decode_text(text);
  const bool has_error = std::ranges::any_of(log_messages(), [&](const LogMessage& message) {
    return message.effect >= LogMessage::Effect::fails_launch &&
           find_words(decoded, message.marker()).first != std::string_view::npos;
  });
  return has_error && diagnose(text).complete ? std::optional(text) : std::nullopt;
} catch (const Error&) {
  return std::nullopt; // A scan will say why it cannot be read.
}

} // namespace detail

Diagnosis diagnose(std::string_view text, const DiagnoseOptions& options) {
  using namespace detail;
  if (text.size() > limits::paste_bytes) {
    throw Error(
        fmt::format("the text is over the limit of {} MiB; give the part that has the error",
                    limits::paste_bytes / limits::mib));
  }
  const Paste paste(text, options);
  Diagnosis result;
  const bool is_about_gpus =
      contains_any(lower_case(paste.text),
                   {"cuda", "gpu", "kernel", ".cu", "hip ", "hiperror", "rocm", "nvidia"});
  for (const LogMessage& message : log_messages()) {
    // A warning is not the cause of an error.
    if (message.effect == LogMessage::Effect::warns ||
        (message.effect == LogMessage::Effect::common_words && !is_about_gpus)) {
      continue;
    }
    for (const LineParts& parts : paste.matches(message.pattern)) {
      ErrorFinding finding = explain(paste, message, parts);
      if (!finding.cause.empty()) {
        if (std::ranges::count(result.findings, finding.code, &ErrorFinding::code) == 0) {
          result.findings.push_back(std::move(finding));
        }
        break;
      }
    }
  }
  result.complete = !result.findings.empty();
  if (!result.complete) {
    result.diagnostics.push_back(
        {Severity::error, "unknown_message", "",
         "no known error is in this text. warpfit explains errors of CUDA and HIP about code that "
         "is not for the GPU, a driver that is too old, registers, shared memory, and the sizes of "
         "blocks, grids and clusters"});
  }
  return result;
}

} // namespace warpfit
