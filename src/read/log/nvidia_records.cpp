// Every tool prints a kernel's name on one line and its figures on a later one, with nothing to tie
// the two. In a serial build they alternate. When a second name comes before the first one's
// figures, two processes are writing at once, and any pairing of their lines would be a guess.
//
// A function that is not inlined is usually copied into each kernel that calls it. ptxas lists it
// after that kernel, with its spills but with no frame, since it uses the kernel's.
#include "read/log/nvidia.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

namespace warpfit::detail {
namespace {

using Kind = NvidiaLogLine::Kind;

/// Lines that share a fault.
struct LogFault {
  std::size_t count = 0;
  std::size_t first_line = 0;

  void add(std::size_t line) { first_line = count++ == 0 || line < first_line ? line : first_line; }

  void report(const Log& log, const char* code, const char* noun, const char* what) const {
    if (count != 0) {
      log.say(Severity::error, code,
              fmt::format("{} {}{} line {}: {}", count, noun, count == 1 ? ", at" : "s, from",
                          first_line, what));
    }
  }
};

/// What all of a log's channels have read.
struct Reading {
  std::vector<LogRecord> records;
  std::vector<LogRecord> functions; ///< Those with a frame or spills that are tied to no kernel.
  std::vector<LogRecord> unopened;  ///< Figures that no record awaited.
  std::vector<LogRecord> warned;    ///< What warnings say of spills.
  std::set<std::string> headed;
  std::size_t compiles = 0;
  LogFault interleaved, unfinished, nameless, damaged;
};

/// Adds a line of usage to a record that has the figures of its frame, if any.
void add_usage(const NvidiaLogLine& line, LogRecord& record) {
  const LogFigures frame = std::exchange(record.figures, line.figures);
  record.frame_bytes = frame.stack_bytes;
  record.figures.spill_bytes = frame.spill_bytes;
  record.figures.spill_load_bytes = frame.spill_load_bytes;
  // Only recent versions print the whole stack, and only when it is not zero.
  record.figures.stack_bytes = std::max(line.figures.stack_bytes, frame.stack_bytes);
}

/// The lines of one tool in one stream of the log.
class Channel {
public:
  explicit Channel(Reading& log) : log_(&log), compile_(++log.compiles) {}

  void read(const NvidiaLogLine& line, std::size_t number) {
    if (line.damaged) {
      log_->damaged.add(number);
    }
    switch (line.kind) {
    case Kind::function: open(line, number); break;
    case Kind::usage:
    case Kind::device_usage: open_.empty() ? keep_unopened(line, number) : close(line); break;
    case Kind::frame_heading: expect_frame(line.name); break;
    case Kind::frame: read_frame(line); break;
    case Kind::unknown_stack: unknown_stacks_.emplace(line.name); break;
    case Kind::spill_warning:
      if (!line.damaged) {
        log_->warned.push_back({.name = std::string(line.name), .figures = line.figures});
      }
      break;
    case Kind::compile:
      compile_ = ++log_->compiles;
      caller_.reset();
      break;
    case Kind::section: next_arch_ = line.arch; break;
    case Kind::listing: listing_arch_ = std::exchange(next_arch_, {}); break;
    case Kind::other: break;
    }
  }

  /// Keeps what is still open, without figures.
  void finish() {
    for (Open& open : open_) {
      if (open.record.tool != LogTool::cuobjdump || listing_arch_) {
        (open_.size() > 1 ? log_->interleaved : log_->unfinished).add(open.line);
        keep(open, false);
      }
    }
    open_.clear();
    set_function({});
  }

private:
  struct Open {
    LogRecord record;
    std::size_t line;
    bool is_kernel; ///< False for a device function, and if its first line was damaged.
  };

  void open(const NvidiaLogLine& line, std::size_t number) {
    std::string arch(line.arch);
    if (line.tool == LogTool::cuobjdump) {
      arch = next_arch_.empty() ? listing_arch_.value_or("") : next_arch_;
      // Other programs print "Function NAME:" too, so outside a listing it may be no record.
      if (!listing_arch_) {
        open_.clear();
      }
    }
    awaited_ = open_.empty() ? 1 : awaited_ + 1;
    open_.push_back(
        {{line.tool, std::string(line.name), arch, {}, compile_}, number, !line.damaged});
    caller_.reset();
  }

  void close(const NvidiaLogLine& line) {
    if (--awaited_ != 0) {
      return;
    }
    if (open_.size() == 1) {
      Open& only = open_.front();
      add_usage(line, only.record);
      only.record.dynamic_stack = line.tool == LogTool::cuobjdump && !line.figures.stack_bytes;
      if (only.is_kernel && !line.damaged && only.record.frame_bytes > 0) {
        caller_ = log_->records.size();
      }
      only.is_kernel &= line.kind == Kind::usage;
      keep(only, !line.damaged);
      open_.clear();
    }
    finish();
    headings_ = 0;
  }

  /// A paste can start at the heading, at the frame, or at the figures themselves.
  void keep_unopened(const NvidiaLogLine& line, std::size_t number) {
    if (line.kind == Kind::usage && !line.damaged) {
      const LogRecord frame = std::exchange(function_, {});
      log_->nameless.add(number);
      log_->unopened.push_back({line.tool, frame.name.empty() ? unnamed_kernel(number) : frame.name,
                                std::string(line.arch), frame.figures, compile_});
      add_usage(line, log_->unopened.back());
    }
  }

  void keep(Open& open, bool has_figures) {
    LogRecord& record = open.record;
    record.figures = has_figures ? record.figures : LogFigures{};
    record.dynamic_stack |= unknown_stacks_.erase(record.name) != 0;
    if (record.dynamic_stack) {
      record.figures.stack_bytes.reset();
    }
    if (open.is_kernel) {
      log_->records.push_back(std::move(record));
    }
  }

  /// A frame is a kernel's only if its heading is the one that awaits a frame.
  void expect_frame(std::string_view name) {
    frame_is_own_ = ++headings_ == 1 && open_.size() == 1 && open_.front().record.name == name;
    heading_ = name;
    log_->headed.emplace(name);
  }

  void read_frame(const NvidiaLogLine& line) {
    const bool own = std::exchange(frame_is_own_, false) && open_.size() == 1;
    const std::string name = headings_ == 1 ? heading_ : "";
    heading_.clear();
    headings_ -= headings_ > 0 ? 1 : 0;
    if (line.damaged) {
      return;
    }
    if (own) {
      open_.front().record.figures = line.figures;
    } else if (caller_ && !name.empty() && line.figures.stack_bytes == 0) {
      log_->records.at(*caller_).figures.add_spills(line.figures);
      set_function({});
    } else {
      set_function({.name = name, .figures = line.figures, .compile = compile_});
    }
  }

  /// Lists the one before, which has turned out to be no kernel.
  void set_function(LogRecord next) {
    if (function_.figures.stack_bytes > 0 || function_.figures.spill_bytes > 0) {
      log_->functions.push_back(function_);
    }
    function_ = std::move(next);
  }

  Reading* log_;
  std::size_t compile_;
  std::vector<Open> open_;            ///< More than one only while lines are interleaved.
  std::size_t awaited_ = 0;           ///< Lines of figures that `open_` has yet to get.
  std::optional<std::size_t> caller_; ///< The record that the next functions were copied into.
  LogRecord function_;                ///< The last frame that was not an open record's.
  std::string heading_;
  std::size_t headings_ = 0; ///< Those that await a frame.
  bool frame_is_own_ = false;
  std::set<std::string> unknown_stacks_;
  std::string next_arch_;
  std::optional<std::string> listing_arch_; ///< Unset before cuobjdump's first listing.
};

} // namespace

bool read_nvidia_log(const Log& log) {
  Reading read;
  std::map<std::pair<std::string, LogTool>, Channel> channels;
  bool may_go_on = false;
  for (LogLines raw(log.text); raw.next();) {
    const NvidiaLogLine line = parse_nvidia_log_line(raw.text);
    may_go_on = line.may_go_on && !line.damaged;
    if (line.kind != Kind::other && (log.pasted || !line.bare)) {
      channels.try_emplace({raw.stream, line.tool}, read).first->second.read(line, raw.number);
    }
  }
  for (auto& [key, channel] : channels) {
    channel.finish();
  }
  if (log.pasted && read.records.empty() && read.damaged.count == 0) {
    read.records = std::move(read.unopened);
    read.nameless = {};
  }
  for (const LogRecord& record : read.records) {
    read.headed.insert(record.name);
  }
  std::ranges::copy_if(read.warned, std::back_inserter(read.records),
                       [&](const LogRecord& record) { return !read.headed.contains(record.name); });
  if (read.records.empty() && read.nameless.count == 0 && read.damaged.count == 0) {
    return false;
  }
  read.interleaved.report(
      log, "ambiguous_log", "kernel",
      "ambiguous, because parallel compiles interleaved their lines, so no figures are given. "
      "Read the binaries, or build with ninja, make --output-sync or one job");
  read.unfinished.report(log, "incomplete_log", "kernel", "the log ends before the figures");
  read.nameless.report(
      log, "incomplete_log", "line",
      "figures with no kernel named before them; keep the lines that name each function");
  read.damaged.report(log, "damaged", "line", "cut short, wrapped or mixed with other output");
  const bool interleaved = read.interleaved.count > 0;
  log.add_kernels(Vendor::nvidia,
                  kernels_from(log, std::move(read.records), read.functions, interleaved),
                  may_go_on);
  return true;
}

} // namespace warpfit::detail
