// A baseline is a saved report made to live in a repository: one kernel to a line, sorted, and
// without whatever would change a line when the kernel has not changed for better or worse (code
// sizes, demangled names, diagnostics, the build's folder, and the hashes in names).
#include "views/baseline.hpp"

#include "names/stable.hpp"
#include "render/records.hpp"
#include "support/limits.hpp"
#include "support/numbers.hpp"
#include "vendor/backend.hpp"

#include <fmt/core.h>

namespace warpfit::detail {
namespace {

/// An absent member reads as null, or as false where it cannot be null.
template <class Table, class T>
void write_unless_implied(const Table& fields, const T& item, JsonWriter& json) {
  for (const auto& field : fields) {
    const auto written = [&](const T& of) {
      return text_from([&](JsonWriter& value) { field.write(of, value); });
    };
    const std::string text = written(item);
    const bool required = field.name == "arch" || field.name == "registers";
    const bool implied =
        text == "null" || (text == "false" && field.name != "cu_mode") ||
        ((field.name == "origin" || field.name == "vendor") && text == written(T{}));
    if (required || !implied) {
      json.key(field.name);
      field.write(item, json);
    }
  }
}

/// Leaves out what is unknown or empty.
template <class T>
void write_known(std::string_view name, const T& value, JsonWriter& json) {
  if (value != T{}) {
    json.member(name, value);
  }
}

void write_launch(const SavedRow& launch, JsonWriter& json) {
  if (launch.settings) {
    json.object("launch", [&] {
      for (const auto& [key, text] : *launch.settings) {
        json.text_key(key);
        if (text.empty()) {
          json.boolean(true);
        } else if (text.find_first_not_of("0123456789") == std::string::npos) {
          json.integer(parse_count(text));
        } else {
          json.text(text);
        }
      }
    });
  }
  write_known("from_host_code", launch.from_host_code, json);
  write_known("block_size", launch.observed.block_size, json);
  write_known("dynamic_shared_bytes", launch.observed.dynamic_shared_bytes, json);
  write_known("blocks_per_sm", launch.observed.blocks_per_sm, json);
  write_known("occupancy", launch.observed.occupancy, json);
  write_known("cannot_launch_on", launch.cannot_launch_on, json);
  if (!launch.spill_stores.empty()) {
    json.object("spill_stores", [&] {
      for (const auto& [line, bytes] : launch.spill_stores) {
        json.text_key(line);
        json.integer(bytes);
      }
    });
  }
}

} // namespace

BaselineLine baseline_line(const SavedRow& row) {
  const Kernel& kernel = row.kernel;
  JsonWriter json;
  json.object([&] {
    json.member("name", kernel.name);
    write_known("gpu", row.gpu, json);
    json.member("file", kernel.file);
    write_known("toolkit", kernel.toolkit, json);
    write_unless_implied(resource_fields(), kernel, json);
    write_launch(row, json);
  });
  return {comparable_name(kernel.name), kernel.arch, std::move(json.buffer())};
}

void write_baseline(std::vector<BaselineLine> lines, const std::string& path,
                    os::OutputFile& file) {
  std::ranges::sort(lines, [](const BaselineLine& a, const BaselineLine& b) {
    if (a.name != b.name) {
      return a.name < b.name;
    }
    return a.arch != b.arch ? arch_less(a.arch, b.arch) : a.text < b.text;
  });
  std::uint64_t size = 0;
  JsonWriter json(
      [&](std::string_view text) {
        if (size += text.size(); size > limits::report_bytes) {
          throw Error(fmt::format("{}: not updated: a baseline may be at most {} GiB; keep one for "
                                  "each library",
                                  path, limits::report_bytes / limits::gib));
        }
        file.write(text);
      },
      2);
  json.begin_document();
  write_scan_status(true, {}, json);
  json.list("kernels", lines, [&](const BaselineLine& line) { json.raw(line.text); });
  json.end_document();
  file.flush();
}

} // namespace warpfit::detail
