// What the calculator calls. A request is a command's name, then a `flag=value` on each line; the
// answer is a JSON object, whose `errors` are the messages that the command line would print.
#include "what_if.hpp"

#include "command/commands.hpp"
#include "diagnose/paste.hpp"
#include "support/escape.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"
#include "views/view.hpp"
#include "views/web/web.hpp"

#include <warpfit/profile.hpp>
#include <warpfit/report.hpp>
#include <warpfit/version.hpp>

#include <algorithm>
#include <exception>
#include <new>
#include <string>
#include <utility>
#include <vector>

/// Provided by library.js.
extern "C" void warpfit_progress(double done_bytes, double total_bytes);

namespace warpfit::web {
namespace {

using namespace detail;

struct Question {
  std::string_view command;
  std::vector<Gpu> gpus;
  std::vector<Input> inputs;
  KernelOptions kernel;
  LaunchOptions launch;
  std::vector<std::string> errors; ///< One for each bad value, so that every field shows its own.
  std::vector<std::string> warnings;
};

void set_flag(Question& request, std::string_view name, std::string_view text) {
  if (name == "gpu") {
    for (Gpu& gpu : find_gpus(text)) {
      request.gpus.push_back(std::move(gpu));
    }
  } else if (name == "path") {
    request.inputs.push_back({text == "-" ? "./-" : std::string(text), std::nullopt});
  } else if (const OptionSpec* spec = find_option(name);
             spec == nullptr || (!set_option(request.kernel, *spec, text) &&
                                 !set_option(request.launch, *spec, text))) {
    throw Error("there is no option " + in_quotes(name));
  } else if (const std::string doubt = spec->value == "DIMS" ? doubt_about_dims(text) : "";
             !doubt.empty()) {
    request.warnings.push_back(doubt);
  }
}

Question parse(std::string_view text) {
  const std::vector<std::string_view> lines = split(text, '\n');
  Question request{lines.front()};
  for (const std::string_view line : std::span(lines).subspan(1)) {
    const std::size_t equals = line.find('=');
    try {
      set_flag(request, line.substr(0, equals), line.substr(equals + 1));
    } catch (const Error& error) {
      request.errors.push_back(terminal_text(error.what()));
    }
  }
  return request;
}

/// The GPUs that the request names, or else all that are known.
void answer_gpus(const Question& request, JsonWriter& json) {
  json.member("version", WARPFIT_VERSION);
  json.key("gpus");
  json.list(request.gpus.empty() ? known_gpus() : request.gpus, [&](const Gpu& gpu) {
    json.object([&] {
      json.member("name", gpu.name);
      json.member("arch", gpu.arch);
      json.member("vendor", name_of(gpu.vendor()));
      json.member("kind", name_of(gpu.kind));
      json.member("note", gpu.note);
    });
  });
}

void answer_calc(const Question& request, JsonWriter& json) {
  const std::vector<Calculation> results = calc(request.gpus, request.kernel, request.launch);
  PageData data(1);
  for (const Calculation& result : results) {
    data.add_view([&result] { return make_view(result.kernel, result.explanation); });
  }
  data.write_members(json);
  json.member("warnings", request.warnings);
}

/// The page has a menu where the command has flags, and no ptxas.
void reword_for_page(Diagnostic& diagnostic) {
  if (diagnostic.code == "needs_ptxas") {
    diagnostic.message =
        diagnostic.fact + "; this page cannot compile PTX, but the warpfit command can";
  } else if (diagnostic.code == "no_architecture") {
    diagnostic.message = diagnostic.fact + "; choose a GPU under \"Plan for\"";
  }
}

void answer_profile(const Question& request, JsonWriter& json) {
  ProfileOptions options;
  std::vector<Input> profiles;
  for (const Input& input : request.inputs) {
    (is_profile(input) ? profiles : options.code).push_back(input);
  }
  if (!request.gpus.empty()) {
    options.gpu = request.gpus.front();
  }
  write_profile_data(profile(profiles, options), json);
}

void answer_report(const Question& request, JsonWriter& json) {
  // A few files are profiles with their code. A folder of many is a build, whatever else it holds.
  constexpr std::size_t few = 8;
  if (request.inputs.size() <= few ? std::ranges::any_of(request.inputs, is_profile)
                                   : std::ranges::all_of(request.inputs, is_profile)) {
    answer_profile(request, json);
    return;
  }
  if (const auto error =
          request.inputs.size() == 1 ? error_text_in(request.inputs[0]) : std::nullopt) {
    const Diagnosis diagnosis =
        diagnose(*error, {request.gpus.empty() ? std::nullopt : std::optional(request.gpus[0])});
    json.key("diagnosis");
    write_blocks([&](Page& page) { write_diagnosis(diagnosis, page); }, json);
    if (logged_kernels(*error).empty()) {
      return;
    }
  }
  ReportOptions options;
  options.gpus = request.gpus;
  options.launch = request.launch;
  options.scan.progress = [](Count done, Count total) {
    warpfit_progress(static_cast<double>(done), static_cast<double>(total));
  };
  Report result = report(request.inputs, options);
  std::ranges::for_each(result.diagnostics, reword_for_page);
  const std::vector<std::size_t> first_rows = write_report_data(result, json);
  json.key("what_ifs");
  json.list(first_rows,
            [&](std::size_t row) { write_what_if(result.kernels[row], *result.plans[row], json); });
}

std::string failure(const std::vector<std::string>& errors) {
  JsonWriter json;
  json.object([&] { json.member("errors", errors); });
  return std::move(json.buffer());
}

std::string answer(std::string_view text) {
  const Question request = parse(text);
  if (!request.errors.empty()) {
    return failure(request.errors);
  }
  JsonWriter json;
  json.begin_object();
  if (request.command == "gpus") {
    answer_gpus(request, json);
  } else if (request.command == "calc") {
    answer_calc(request, json);
  } else if (request.command == "report") {
    answer_report(request, json);
  } else {
    throw Error("there is no command " + in_quotes(request.command));
  }
  json.end_object();
  return std::move(json.buffer());
}

} // namespace
} // namespace warpfit::web

/// The result lasts until the next call.
extern "C" const char* warpfit_ask(const char* request) {
  static std::string result;
  try {
    result = warpfit::web::answer(request);
  } catch (const std::bad_alloc&) {
    result = warpfit::web::failure({"not enough memory in the browser; use the warpfit command"});
  } catch (const std::exception& error) {
    result = warpfit::web::failure({warpfit::detail::terminal_text(error.what())});
  }
  return result.c_str();
}
