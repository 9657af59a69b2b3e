// What `warpfit verify` prints. Each form holds all that a bug report needs.
#include "views/view.hpp"

#include <warpfit/verify.hpp>
#include <warpfit/version.hpp>

namespace warpfit {
namespace {

using namespace detail;

/// One wrong limit changes thousands of answers. Past these, only JSON lists them.
constexpr std::size_t most_cases = 8;
constexpr std::size_t most_differences = 40;

void write_difference(const DriverDifference& difference, JsonWriter& json) {
  json.member("quantity", difference.quantity);
  json.key("kernel");
  const std::optional<Kernel>& kernel = difference.kernel;
  kernel ? json.object([&] { write_kernel_members(*kernel, demangle(kernel->name), json); })
         : json.null();
  json.objects("cases", difference.cases, [&](const Disagreement& item) {
    json.member("block_size", item.question.block_size);
    json.member("dynamic_shared_bytes", item.question.dynamic_shared_bytes);
    json.member("dynamic_shared_per_thread", item.question.dynamic_shared_per_thread);
    json.member("blocks_per_sm", item.question.blocks_per_sm);
    json.member("carveout_percent", item.question.carveout_percent);
    json.member("opted_in", item.question.opted_in);
    json.member("cluster_size", item.question.cluster_size);
    json.member("non_portable_cluster", item.question.non_portable_cluster);
    json.member("warpfit_says", item.warpfit_says);
    json.member("driver_says", item.driver_says);
  });
}

void write_json(const Verification& result, JsonWriter& json) {
  json.member("passed", result.passed());
  write_scan_status(result.complete, result.diagnostics, json);
  json.member("warpfit_version", std::string_view(WARPFIT_VERSION));
  json.member("driver_version", result.driver_version);
  json.member("driver_file", result.driver_file);
  json.member("gpu", result.gpu);
  json.member("arch", result.arch);
  json.member("sm_count", result.sm_count);
  json.member("kernels", result.kernels);
  json.member("left_out", result.left_out);
  json.member("gpc_sizes",
              result.gpc_sizes.empty() ? std::nullopt : std::optional(result.gpc_sizes));
  json.member("compared", result.compared);
  json.objects("differences", result.differences, [&](auto& one) { write_difference(one, json); });
  json.objects("known_differences", result.known_differences, [&](const KnownDifference& known) {
    json.member("code", known.code);
    json.member("reason", known.reason);
    json.member("count", known.count);
    json.object("example", [&] { write_difference(known.example, json); });
  });
}

/// `text`, with the value for its `{}`. Empty if there is no value.
std::string if_given(std::string_view text, std::optional<Count> value) {
  return value ? replace_all(text, "{}", grouped(*value)) : "";
}

std::string question_text(const DriverQuestion& asked) {
  const auto amount = [](std::optional<Count> count, const char* noun, const char* rest = "") {
    return count > 0 ? counted(*count, noun) + rest : "";
  };
  std::vector<std::string> parts{
      asked.blocks_per_sm ? "for " + amount(asked.blocks_per_sm, "block") : "",
      if_given("clusters of {}", asked.cluster_size),
      amount(asked.block_size, "thread"),
      amount(asked.dynamic_shared_bytes, "dynamic byte"),
      amount(asked.dynamic_shared_per_thread, "dynamic byte", " a thread"),
      if_given("{}% carveout", asked.carveout_percent),
      asked.opted_in ? "opted in" : "",
      asked.non_portable_cluster ? "large clusters allowed" : ""};
  std::erase(parts, "");
  return join(parts, ", ");
}

/// What warpfit read, which is enough to repeat a question with `warpfit calc`.
std::string kernel_text(const Kernel& kernel) {
  const std::optional<Dim3>& required = kernel.required_block_dims;
  return fmt::format("{} in {}: {}, {}, {}{}{}", kernel.arch, kernel.file,
                     counted(kernel.registers.value_or(0), "register"),
                     counted(kernel.static_shared_bytes.value_or(0), "shared byte"),
                     counted(kernel.barriers.value_or(0), "barrier"),
                     if_given(", launch bound {}", kernel.launch_bound),
                     required ? ", required size " + dims_text(*required) : "");
}

/// A table for each kernel, or for the device. Returns how many cases they show.
Count write_differences(std::span<const DriverDifference> all, Page& page) {
  all = all.first(std::min(all.size(), most_differences));
  Table table{{{"quantity", Content::code},
               {"warpfit", Content::number},
               {"driver", Content::number},
               {"asked"}}};
  Count shown = 0;
  for (auto at = all.begin(); at != all.end(); ++at) {
    const auto& [quantity, kernel, cases] = *at;
    for (const Disagreement& item : std::span(cases).first(std::min(cases.size(), most_cases))) {
      table.rows.push_back({quantity, grouped(item.warpfit_says), grouped(item.driver_says),
                            question_text(item.question)});
      ++shown;
    }
    if (at + 1 == all.end() || at[1].kernel != kernel) {
      page.title(kernel ? demangle(kernel->name) : "Device limits");
      page.paragraph(kernel ? kernel_text(*kernel) : "", Style::faint);
      page.table({table.columns, std::exchange(table.rows, {})}, 2);
    }
  }
  return shown;
}

void write_known(const KnownDifference& known, Page& page) {
  const Disagreement& first = known.example.cases.front();
  const std::string asked = question_text(first.question);
  page.item(fmt::format("{} ({}): {} For example, {}{}: warpfit {}, driver {}.", known.code,
                        counted(known.count, "answer"), known.reason, known.example.quantity,
                        asked.empty() ? "" : " (" + asked + ")", grouped(first.warpfit_says),
                        grouped(first.driver_says)));
}

void write_page(const Verification& result, Page& page) {
  page.paragraph(fmt::format("{} ({}, {}), driver for CUDA {} ({}), warpfit {}", result.gpu,
                             result.arch, counted(result.sm_count, "SM"), result.driver_version,
                             result.driver_file, WARPFIT_VERSION));
  Count count = 0;
  for (const DriverDifference& difference : result.differences) {
    count += std::ssize(difference.cases);
  }
  const std::string kernels =
      result.left_out == 0 ? counted(result.kernels, "kernel")
                           : fmt::format("a sample of {} of {} kernels", grouped(result.kernels),
                                         grouped(result.kernels + result.left_out));
  page.paragraph(fmt::format("Compared {} about the device and {}: {}{}.",
                             counted(result.compared, "answer"), kernels,
                             count == 0 ? "no unexpected difference" : counted(count, "difference"),
                             result.complete ? "" : ", but the comparison is incomplete"),
                 result.passed() ? Style::good : Style::bad);
  if (!result.gpc_sizes.empty()) {
    page.paragraph(
        "Clusters are counted with the layout that the driver's answers imply: gpc_sizes = " +
            text_from([&](JsonWriter& json) { json.value(result.gpc_sizes); }),
        Style::faint);
  }
  if (const Count shown = write_differences(result.differences, page); shown < count) {
    page.gap();
    page.paragraph("And " + rest_text(count - shown));
  }
  if (!result.known_differences.empty()) {
    page.gap();
    page.paragraph("Known, deliberate differences", Style::strong);
  }
  for (const KnownDifference& known : result.known_differences) {
    write_known(known, page);
  }
}

} // namespace

void write(const Verification& verification, const OutputOptions& options, const Writer& out) {
  write_document({.what = "a verification",
                  .page = [&](Page& page) { write_page(verification, page); },
                  .json = [&](JsonWriter& json) { write_json(verification, json); }},
                 options, out);
}

} // namespace warpfit
