// `warpfit gpus`.
#include "command.hpp"

#include "gpu/catalogue.hpp"
#include "support/text.hpp"

namespace warpfit::cli {
namespace {

Outcome run_gpus(const Arguments& arguments) {
  std::vector<Gpu> gpus = detail::report_options(arguments.request).gpus;
  if (!arguments.operands.empty()) {
    // A name with spaces needs no quotes here.
    const std::string names = detail::join(arguments.operands, " ");
    for (const std::string_view name : detail::split_gpu_names(names)) {
      gpus.push_back(find_gpu(name));
    }
  }
  Outcome outcome{[gpus](auto& options, auto& out) {
    write(gpus.empty() ? known_gpus() : gpus, options, out);
  }};
  if (arguments.named().toml) {
    if (gpus.size() != 1 || !arguments.format.empty()) {
      throw Error("--toml takes one GPU's name and no --format, as in: warpfit gpus h100 --toml");
    }
    outcome.write = [gpus](auto& /*options*/, auto& out) { out(device_file_text(gpus.front())); };
  }
  detail::note_choices(gpus, {}, nullptr, outcome.diagnostics);
  return outcome;
}

} // namespace

Command gpus_command() {
  return {"gpus",
          "Known GPUs and architectures, their limits and where each figure comes from",
          "[NAME]",
          0,
          any_number,
          {Format::table, Format::json, Format::csv, Format::markdown},
          "  warpfit gpus\n"
          "  warpfit gpus RTX 4090\n"
          "  warpfit gpus h100 --toml -o my-gpu.toml\n",
          run_gpus};
}

} // namespace warpfit::cli
