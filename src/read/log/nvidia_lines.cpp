// NVIDIA documents none of these forms; they were observed from CUDA 12.0 to 13.2. Fields come and
// go between versions, so unknown ones are passed over.
//
//   ptxas info    : Compiling entry function 'k' for 'sm_90a'
//   ptxas info    : Function properties for k
//       8 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
//   ptxas info    : Used 32 registers, 8 bytes cumulative stack size, 64 bytes smem
//
//   nvlink info    : Function properties for 'k': (target: sm_90)
//   nvlink info    : used 24 registers, used 1 barriers, 0 stack, 1088 bytes smem (target: sm_90)
//
// The JIT linker prints nvlink's lines without that word, and people leave off more.
//
//   arch = sm_90a
//   Resource usage:
//    Function k:
//     REG:24 STACK:0 SHARED:1088 LOCAL:0 CONSTANT[0]:540 TEXTURE:0 SURFACE:0 SAMPLER:0
#include "read/log/nvidia.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"
#include "vendor/nvidia/target.hpp"

#include <algorithm>
#include <array>

namespace warpfit::detail {
namespace {

using Kind = NvidiaLogLine::Kind;

/// Drops everything up to the end of `marker`, if that is there.
bool take_through(std::string_view& text, std::string_view marker) {
  const std::size_t at = text.find(marker);
  text.remove_prefix(at != std::string_view::npos ? at + marker.size() : 0);
  return at != std::string_view::npos;
}

std::string_view after_punctuation(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t:"), text.size()));
}

/// No tool prints a figure beyond 32 bits.
std::optional<Count> take_figure(std::string_view& text) {
  return take_number<std::uint32_t>(text);
}

struct LogField {
  std::string_view unit;
  std::optional<Count> LogFigures::* figure;
  Count most = largest_count;
};

constexpr auto log_fields = std::to_array<LogField>({
    {"registers", &LogFigures::registers, UINT16_MAX},
    {"barriers", &LogFigures::barriers, UINT16_MAX},
    {"bytes smem", &LogFigures::shared_bytes},
    {"stack", &LogFigures::stack_bytes},
    {"bytes stack frame", &LogFigures::stack_bytes},
    {"bytes cumulative stack size", &LogFigures::stack_bytes},
    {"bytes spill stores", &LogFigures::spill_bytes},
    {"bytes spill loads", &LogFigures::spill_load_bytes},
});

/// Reads a list of fields such as `used 3 barriers` and `40 bytes smem`.
void read_fields(std::string_view text, NvidiaLogLine& line) {
  for (std::string_view field : split(text, ',')) {
    field = trim(field);
    field.remove_prefix(field.starts_with("used ") || field.starts_with("Used ") ? 5 : 0);
    std::optional<Count> number = take_figure(field);
    if (number && take_prefix(field, "+")) { // Before sm_20, parameters were in shared memory too.
      const std::optional<Count> more = take_figure(field);
      number = more ? std::optional(*number + *more) : std::nullopt;
    }
    const std::string_view unit = trim(field);
    const auto known = std::ranges::find_if(log_fields, [&](const LogField& one) {
      return one.unit.starts_with(unit) || unit.starts_with(one.unit);
    });
    if (known != log_fields.end() && known->unit == unit && number <= known->most) {
      line.figures.*known->figure = number;
    }
    // The start of a known field is a line that was cut or wrapped, not a new kind of field.
    line.damaged |= !number || (known != log_fields.end() && known->unit != unit);
  }
}

void read_usage(std::string_view text, NvidiaLogLine& line) {
  line.kind = Kind::usage;
  read_fields(text, line);
  if (line.tool == LogTool::nvlink) {
    line.may_go_on = line.arch.empty() && !text.ends_with("lmem");
  } else if (!line.figures.shared_bytes) { // ptxas leaves out a zero. Constant banks come last.
    line.figures.shared_bytes = 0;
    line.may_go_on = !contains(text, "cmem[");
  }
  line.damaged |= !line.figures.registers || !line.figures.shared_bytes;
}

/// What is in the quotes of `text`, or nothing if they do not close. A name may have been through
/// c++filt, and so hold spaces.
std::string_view in_closed_quotes(std::string_view text) {
  const std::string_view inside = unquoted(text);
  const bool closed = !inside.empty() && !trim(text).ends_with(inside);
  return closed && !contains(inside, "'") ? inside : std::string_view();
}

/// `'k' for 'sm_90'`. The oldest versions name no architecture.
void read_entry(std::string_view text, NvidiaLogLine& line) {
  const std::size_t at = text.rfind(" for ");
  line.kind = Kind::function;
  line.name = in_closed_quotes(text.substr(0, at));
  line.damaged = line.name.empty() || text.ends_with(" for");
  if (at != std::string_view::npos) {
    text.remove_prefix(std::min(text.find("sm_", at), text.size()));
    line.arch = text.substr(0, text.find_first_not_of("sm_0123456789af"));
    line.damaged |= line.arch == text || !parse_nvidia_target(line.arch);
  }
}

void read_ptxas_info(std::string_view text, NvidiaLogLine& line) {
  if (take_prefix(text, "Compiling entry function")) {
    read_entry(text, line);
  } else if (take_prefix(text, "Function properties for ")) {
    line = {.kind = Kind::frame_heading, .may_go_on = true, .name = text};
  } else if (text.starts_with("Used")) {
    read_usage(text, line);
  } else {
    line.kind = contains(text, " bytes gmem") ? Kind::compile : Kind::other;
    line.may_go_on = !text.ends_with(" ms");
  }
}

void read_nvlink_info(std::string_view text, NvidiaLogLine& line) {
  if (const std::size_t at = text.rfind(" (target: "); at != std::string_view::npos) {
    const std::string_view target = text_after(text.substr(at), ": ");
    line.arch = target.substr(0, target.find(')'));
    line.damaged = line.arch == target || !parse_nvidia_target(line.arch);
    text = text.substr(0, at);
  }
  if (take_prefix(text, "Function properties for ")) {
    line.kind = Kind::function;
    line.name = text.ends_with(':') ? in_closed_quotes(text.substr(0, text.size() - 1)) : "";
    line.damaged |= line.name.empty();
  } else if (text.starts_with("used")) {
    read_usage(text, line);
  } else {
    line.may_go_on = true;
  }
}

NvidiaLogLine read_warning(std::string_view text, LogTool tool) {
  NvidiaLogLine line{.tool = tool};
  if (take_prefix(text, "Stack size for entry function ")) {
    line.kind = Kind::unknown_stack;
    line.name = unquoted(text.substr(0, text.find(" cannot ")));
  } else if (take_prefix(text, "Registers are spilled to local memory in function ")) {
    const std::size_t figures = text.rfind(", ", text.find(" bytes spill stores"));
    line.kind = Kind::spill_warning;
    line.name = unquoted(text.substr(0, figures));
    read_fields(figures == std::string_view::npos ? "" : text.substr(figures + 1), line);
    line.damaged |= line.name.empty() || !line.figures.spill_bytes;
  }
  return line;
}

NvidiaLogLine read_info(std::string_view text, LogTool tool) {
  NvidiaLogLine line{.tool = tool};
  (tool == LogTool::ptxas ? read_ptxas_info : read_nvlink_info)(after_punctuation(text), line);
  return line;
}

/// Reads `TOOL info : ...`, which some wrappers turn into `TOOL : info : ...`.
std::optional<NvidiaLogLine> read_signed(std::string_view text, LogTool tool) {
  while (take_through(text, tool == LogTool::ptxas ? "ptxas" : "nvlink")) {
    text = after_punctuation(text);
    if (take_prefix(text, "info")) {
      return read_info(text, tool);
    }
    if (take_prefix(text, "warning")) {
      return read_warning(after_punctuation(text), tool);
    }
  }
  return std::nullopt;
}

/// Reads a line that names no tool. Only the linker quotes a heading's name, or writes `used`.
std::optional<NvidiaLogLine> read_unsigned(std::string_view text) {
  const std::string_view rest = text_after(text, "info");
  const bool bare = !trim(rest).starts_with(':');
  text = after_punctuation(bare ? text : rest);
  const bool linker =
      text.starts_with("used ") || (text.starts_with("Function properties for ") &&
                                    (text.ends_with(':') || contains(text, " (target: ")));
  NvidiaLogLine line = read_info(text, linker ? LogTool::nvlink : LogTool::ptxas);
  line.bare = bare;
  // Other programs log `info: used 3 threads`, and people write `Used 32 registers instead`.
  const bool prose = line.kind == Kind::other || (bare && line.kind == Kind::compile) ||
                     (line.kind == Kind::usage && !line.figures.registers);
  return prose ? std::nullopt : std::optional(line);
}

/// Only a kernel has a parameter bank, `CONSTANT[0]`.
void read_dump_usage(std::string_view text, NvidiaLogLine& line) {
  const auto field = [&](std::string_view key) {
    std::string_view rest = text_after(text, key);
    return take_figure(rest);
  };
  LogFigures& figures = line.figures;
  figures = {
      .registers = field("REG:"), .shared_bytes = field("SHARED:"), .stack_bytes = field("STACK:")};
  const bool kernel = contains(text, "CONSTANT[0]:");
  line.damaged = !figures.registers || figures.registers > UINT16_MAX || !figures.shared_bytes ||
                 (!figures.stack_bytes && !contains(text, "STACK:UNKNOWN")) ||
                 (!kernel && !contains(text, "TEXTURE:"));
  line.kind = kernel || line.damaged ? Kind::usage : Kind::device_usage;
}

/// Whether `text` has `words` at its start or after a space, which an unknown prefix may leave.
bool take_words(std::string_view& text, std::string_view words) {
  const std::size_t at = text.find(words);
  return at != std::string_view::npos && (at == 0 || text[at - 1] == ' ') &&
         take_through(text, words);
}

} // namespace

NvidiaLogLine parse_nvidia_log_line(std::string_view text) {
  std::optional<NvidiaLogLine> message = read_signed(text, LogTool::ptxas);
  message = message ? message : read_signed(text, LogTool::nvlink);
  if (message = message ? message : read_unsigned(text); message) {
    return *message;
  }
  NvidiaLogLine line{.tool = LogTool::cuobjdump};
  if (const std::size_t at = text.find(" bytes stack frame"); at != std::string_view::npos) {
    line = {Kind::frame, LogTool::ptxas};
    read_fields(text.substr(text.substr(0, at).find_last_not_of("0123456789") + 1), line);
    line.may_go_on = !line.figures.spill_load_bytes;
  } else if (contains(text, "REG:") && contains(text, " STACK:")) {
    read_dump_usage(text, line);
  } else if (text.ends_with("Resource usage:")) {
    line.kind = Kind::listing;
    line.may_go_on = true;
  } else if (text.ends_with(':') && take_words(text, "Function ")) {
    line.kind = Kind::function;
    line.name = text.substr(0, text.size() - 1);
  } else if (take_words(text, "arch = ") && parse_nvidia_target(text)) {
    line = {.kind = Kind::section, .tool = line.tool, .may_go_on = true, .arch = text};
  } else {
    line.may_go_on = std::string_view("ptxas info").starts_with(text) ||
                     std::string_view("nvlink info").starts_with(text);
  }
  return line;
}

} // namespace warpfit::detail
