// The format is docs/report.schema.json. A report of a large library runs to hundreds of megabytes,
// so it is read one kernel at a time. Members may come in any order, as tools that sort keys leave
// them, and unknown ones are skipped, so that a later release can add some without a new schema.
#include "read/saved_report.hpp"

#include "io/files.hpp"
#include "io/json.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "vendor/backend.hpp"

#include <fmt/core.h>

#include <unordered_map>

namespace warpfit::detail {
namespace {

constexpr Count known_schema = 1;

/// Null for a member that is not read back. Those of `metadata` have it in front, with a dot.
ReadField reader_of(const std::string& name) {
  static const auto readers = [] {
    std::unordered_map<std::string, ReadField> all;
    const auto add = [&](const auto& fields, const std::string& prefix) {
      for (const auto& field : fields) {
        all.emplace(prefix + std::string(field.name), field.read);
      }
    };
    add(identity_fields(), "");
    add(resource_fields(), "");
    add(metadata_fields(), "metadata.");
    return all;
  }();
  const auto found = readers.find(name);
  return found != readers.end() ? found->second : nullptr;
}

/// A table library that has seen a null writes the rest of its column as `32.0`, which counts.
SavedValue saved_value(const JsonValue& value) {
  using Kind = JsonValue::Kind;
  switch (value.kind) {
  case Kind::null: return {};
  case Kind::no:
  case Kind::yes: return value.kind == Kind::yes;
  case Kind::text: return value.text;
  case Kind::number: return value.integer ? SavedValue(*value.integer) : AnyObject{};
  case Kind::object: return AnyObject{};
  case Kind::list: break;
  }
  std::vector<Count> sides;
  for (const JsonValue& side : value.items) {
    if (!side.integer || sides.size() == 3) {
      return AnyObject{};
    }
    sides.push_back(*side.integer);
  }
  return sides;
}

std::optional<Count> count_from(Count least, const SavedValue& value) {
  const Count* number = std::get_if<Count>(&value);
  if (number != nullptr ? *number < least : !std::holds_alternative<std::monostate>(value)) {
    throw Error(fmt::format("is not a whole number from {} up", least));
  }
  return number != nullptr ? std::optional(*number) : std::nullopt;
}

/// Stores a member of a row's launch or result, and ignores any other.
void read_launch(SavedRow& row, std::string_view member, SavedValue& value) {
  auto* text = std::get_if<std::string>(&value);
  const auto count = [&](Count least) { return count_from(least, value); };
  if (member == "block_size") {
    row.observed.block_size = count(1);
  } else if (member == "dynamic_shared_bytes") {
    row.observed.dynamic_shared_bytes = count(0);
  } else if (member == "blocks_per_sm") {
    row.observed.blocks_per_sm = count(0);
  } else if (member == "launch" && std::holds_alternative<AnyObject>(value)) {
    row.settings.emplace();
  } else if (member.starts_with("spill_stores.")) {
    row.spill_stores[std::string(member.substr(member.find('.') + 1))] = count(0).value_or(0);
  } else if (member.starts_with("launch.") && row.settings) {
    std::string& setting = (*row.settings)[std::string(member.substr(member.find('.') + 1))];
    if (!std::holds_alternative<bool>(value) || !std::get<bool>(value)) {
      setting = text != nullptr ? *text : std::to_string(count(0).value_or(0));
    }
  } else if (text != nullptr && (member == "gpu" || member == "block_size_source")) {
    (member == "gpu" ? row.gpu : row.block_size_source) = std::move(*text);
  }
}

/// The members of the row before, in order. The next row mostly has the same.
using KnownMembers = std::vector<std::pair<std::string, ReadField>>;

/// `group` is empty for a kernel's own members.
void read_members(const JsonValue& object, const std::string& group, KnownMembers& known,
                  SavedRow& row) {
  known.resize(object.items.size());
  for (std::size_t place = 0; place < known.size(); ++place) {
    const JsonValue& item = object.items[place];
    auto& [member, setter] = known[place];
    if (!group.empty() || member != item.key) {
      member = group + item.key;
      setter = reader_of(member);
    }
    try {
      SavedValue value = saved_value(item);
      setter != nullptr ? setter(row.kernel, value) : read_launch(row, member, value);
    } catch (const Error& error) {
      throw Error(fmt::format("\"{}\" {}", member, error.what()));
    }
    if (item.kind == JsonValue::Kind::object && is_one_of(member, "metadata launch spill_stores")) {
      KnownMembers inner;
      read_members(item, member + '.', inner, row);
    }
  }
}

/// Throws `Error` with the reason alone.
SavedRow saved_row(const JsonValue& kernel, KnownMembers& known) {
  if (kernel.kind != JsonValue::Kind::object) {
    throw Error("it is not an object");
  }
  SavedRow row;
  read_members(kernel, "", known, row);
  // A kernel has these members even when it has no value for them.
  for (const std::string_view member : {"name", "arch", "registers"}) {
    if (kernel.find(member) == nullptr) {
      throw Error(fmt::format("\"{}\" is missing", member));
    }
  }
  row.observed.occupancy = kernel["occupancy"].real;
  for (const auto& [member, list] : {std::pair("cannot_launch_on", &row.cannot_launch_on),
                                     {"from_host_code", &row.from_host_code},
                                     {"assumptions", &row.assumptions}}) {
    std::ranges::transform(kernel[member].items, std::back_inserter(*list), &JsonValue::text);
  }
  row.kernel.vendor = vendor_of(row.kernel.arch).value_or(row.kernel.vendor);
  return row;
}

} // namespace

bool starts_like_json(std::string_view head) {
  const std::string text = decode_text(head);
  const std::string_view start = trim(text);
  // A build log can start with a brace too, but not with a brace and a quote.
  const std::string_view next = trim(start.substr(start.empty() ? 0 : 1));
  return start.starts_with('{') && (next.empty() || next.find_first_of("\"}<") == 0);
}

SavedReport read_saved_report(const Blob& file) {
  if (file.size() > limits::report_bytes) {
    throw ReadError("limit_exceeded",
                    fmt::format("not read: a baseline or saved report may be at most {} GiB",
                                limits::report_bytes / limits::gib));
  }
  SavedReport report;
  Count schema = 0;
  Count matched = 0;
  KnownMembers known;
  std::string mistake; // Reading goes on after one, since the schema may come last.
  const auto add_kernel = [&](JsonRow row) {
    try {
      if (mistake.empty()) {
        report.kernels.push_back(saved_row(row[0], known));
      }
    } catch (const Error& error) {
      const std::string& name = row[0]["name"].text;
      mistake = fmt::format("kernel {}{}: {}", report.kernels.size() + 1,
                            name.empty() ? "" : " (" + in_quotes(name) + ")", error.what());
    }
  };
  JsonRows kernels{"kernels/*", {""}, add_kernel};
  JsonRows head{"", {"schema", "matched", "complete"}, [&](JsonRow row) {
                  schema = row[0].integer.value_or(0);
                  matched = row[1].integer.value_or(0);
                  report.complete =
                      row[2].kind == JsonValue::Kind::yes || row[2].kind == JsonValue::Kind::null;
                }};
  // UTF-16 without its mark shows by its zeros.
  Buffer scratch;
  const bool is_wide = contains(file.peek(0, 2, scratch).text(), {"\0", 1});
  const std::string decoded = is_wide ? decode_text(file.read_all(scratch).text()) : "";
  TextStream stream(is_wide ? Blob::borrow(Bytes(decoded)) : file);
  read_json(stream, std::array{&kernels, &head}, JsonCare::strict);
  // A newer schema is named first: it explains whatever else seemed wrong.
  if (schema > known_schema) {
    throw ReadError("newer_schema",
                    fmt::format("this report has schema {}, and this warpfit reads schema {}; "
                                "use a newer warpfit",
                                schema, known_schema));
  }
  if (schema != known_schema || !kernels.present) {
    throw ReadError("not_a_report",
                    fmt::format("this JSON is not from warpfit report: it has no {}",
                                schema != known_schema ? "\"schema\": 1" : "list of \"kernels\""));
  }
  if (!mistake.empty()) {
    throw ReadError("damaged", mistake);
  }
  report.shortened = matched > std::ssize(report.kernels);
  return report;
}

} // namespace warpfit::detail
