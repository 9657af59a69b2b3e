// Where a result goes, and in what form.
#include "command.hpp"
#include "console.hpp"

#include "core/diagnostics.hpp"
#include "core/enum_names.hpp"
#include "io/files.hpp"
#include "os/file.hpp"
#include "os/process.hpp"
#include "os/terminal.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <warpfit/config.hpp>

#include <algorithm>
#include <cstdlib>

namespace warpfit::cli {
namespace {

using namespace detail;

/// Past this many, a broken folder's messages would bury the result.
constexpr Count most_messages = 40;

std::optional<int> terminal_width(bool on_terminal) {
  const std::string columns = os::environment("COLUMNS");
  if (!columns.empty() && columns.find_first_not_of("0123456789") == std::string::npos) {
    return parse_int(columns);
  }
  return on_terminal ? os::terminal_width(os::Channel::output) : std::nullopt;
}

/// Whether `target` is code in `folder`, which a scan may have passed over as an intermediate.
bool holds_code_at(const std::string& folder, const std::string& target) {
  const Input input{target, std::nullopt};
  return is_inside(folder, target) && !scan({&input, 1}).units.empty();
}

void refuse_to_overwrite_input(const Arguments& arguments) {
  const std::string& target = arguments.output;
  const os::FileStatus output = os::status_of(target);
  if (!output.is_regular()) {
    return;
  }
  const auto refusal = [&] {
    return Error("-o: " + in_quotes(target) + " is also an input, and would be lost");
  };
  if (watched_file_is_input()) {
    throw refusal();
  }
  std::vector<std::string> read = arguments.operands;
  read.insert(read.end(), {arguments.named().baseline, find_config().value_or("")});
  for (const std::string& path : read) {
    const os::FileStatus input = path == "-" ? os::standard_input_status() : os::status_of(path);
    if (input.is_folder() ? holds_code_at(path, target) : input.id == output.id) {
      throw refusal();
    }
  }
}

void print(const Arguments& arguments,
           const std::function<void(const OutputOptions&, const Writer&)>& write) {
  clear_progress_line();
  refuse_to_overwrite_input(arguments);
  os::OutputFile file(arguments.output);
  OutputOptions options = arguments.request.part<OutputOptions>();
  options.format = format_from(arguments);
  options.width = terminal_width(file.is_terminal()).value_or(options.width);
  options.color = file.is_terminal() && os::environment("NO_COLOR").empty() &&
                  os::environment("TERM") != "dumb";
  write(options, [&](std::string_view text) { file.write(text); });
  file.commit();
}

/// Notes are left out when the output itself holds them.
void show(const Arguments& arguments, const std::vector<Diagnostic>& diagnostics) {
  const Format format = format_from(arguments);
  const bool in_output =
      format == Format::json || format == Format::html || format == Format::sarif;
  for (const Severity severity : {Severity::note, Severity::warning, Severity::error}) {
    Count count = 0;
    for (const Diagnostic& diagnostic : diagnostics) {
      if (diagnostic.severity == severity && (!in_output || severity != Severity::note) &&
          ++count <= most_messages) {
        complain(name_of(severity), text_of(diagnostic));
      }
    }
    if (count > most_messages) {
      complain(name_of(severity),
               "and " + grouped(count - most_messages) + " more; --format json lists them all");
    }
  }
}

} // namespace

Format format_from(const Arguments& arguments) {
  const std::string output = lower_case(arguments.output);
  const std::string asked = lower_case(arguments.format);
  std::vector<std::string> names;
  for (const Format format : arguments.command->formats) {
    const std::string& name = names.emplace_back(name_of(format));
    const std::string short_name = format == Format::markdown ? "md" : name;
    if (!asked.empty() ? asked == name || asked == short_name
                       : output.ends_with("." + short_name)) {
      return format;
    }
  }
  if (!asked.empty()) {
    throw Error("--format: " + std::string(arguments.command->name) + " cannot write " +
                in_quotes(asked) + "; use " + listed(names, "or"));
  }
  for (const std::string_view other : {"json", "csv", "html", "sarif"}) {
    if (output.ends_with("." + std::string(other))) {
      throw Error("-o: " + std::string(arguments.command->name) + " cannot write " +
                  in_quotes(other) + "; give --format " + listed(names, "or"));
    }
  }
  return arguments.command->formats.front();
}

int finish(const Arguments& arguments, const Outcome& outcome) {
  if (!outcome.empty || arguments.output.empty()) {
    print(arguments, outcome.write);
  }
  if (outcome.commit) {
    outcome.commit();
  }
  show(arguments, outcome.diagnostics);
  return outcome.status;
}

} // namespace warpfit::cli
