// Build logs as people save them: coloured, and with each line prefixed by whatever ran the build.
#pragma once

#include "read/reader.hpp"

namespace warpfit::detail {

/// Whether `text` has any of the words that logs and PTX have. A `pasted` one may be a line or two.
bool has_log_words(std::string_view text, bool pasted);

/// Returns whether `text` is a log.
bool read_log(std::string_view text, const Member& member, Sink& sink);

/// The lines that have any text, one at a time.
class LogLines {
public:
  explicit LogLines(std::string_view log = {}) : rest_(log) {}

  /// Returns false at the end.
  bool next();
  /// Makes `saved` the present line.
  void set(std::string_view saved);

  /// What the tool printed: no colour codes, no known prefix, no space at either end. Other
  /// prefixes can remain, so look for a marker anywhere in it.
  std::string_view text;
  /// Which of several parallel jobs printed it, where a prefix says so: MSBuild's `3>`, Docker's
  /// `#12`. Lines of different streams never belong together.
  std::string stream;
  /// The prefix that a launcher gives each rank. `grep -n` writes the same for a line's number.
  std::string rank;
  std::size_t number = 0; ///< From 1.

private:
  std::size_t read_prefix();

  std::string_view rest_;
  std::string_view rest_of_line_; ///< Of one that holds several, with `\n` written out.
  std::string storage_;
};

/// What lies between runs of any of `separators`.
std::vector<std::string_view> words_between(std::string_view text, std::string_view separators);

/// Without the spaces and quotes around it. Forums and editors curl quotes, in any encoding.
std::string_view unquoted(std::string_view text);

/// A function's name as a tool printed it, for a message.
std::string shown_function(std::string_view printed);

/// The name for figures that were pasted without one.
inline std::string unnamed_kernel(std::size_t line) {
  return "unnamed at line " + std::to_string(line);
}

/// A log that is being read. It may hold both vendors' output.
struct Log {
  std::string_view text;
  bool pasted; ///< Figures then need no line that names their tool or their kernel.
  const std::string& file;
  Sink& sink;

  void say(Severity severity, std::string_view code, std::string message) const {
    sink.diagnose(severity, std::string(code), file, std::move(message));
  }
  /// `may_go_on` says that the last line would look the same if its end were cut off.
  void add_kernels(Vendor vendor, std::vector<Kernel> kernels, bool may_go_on) const;
};

// Each returns whether any line was its vendor's.
bool read_nvidia_log(const Log& log);
bool read_amd_log(const Log& log);

/// The parts of a line that a pattern's marks stand for, in order.
struct LineParts {
  std::string_view line;
  std::vector<std::string_view> text = {};
  std::vector<Count> figures = {}; ///< Those of its `#` marks alone.
};

/// The decimal or hexadecimal number that `text` starts with, after any spaces and quotes.
std::optional<Count> leading_figure(std::string_view text);

/// Where `words` first are in `text`, and where they end; or `npos`. Case and underscores make no
/// difference, and nor does a line break, even within a word. Only a leading space must be there.
std::pair<std::size_t, std::size_t> find_words(std::string_view text, std::string_view words);

/// A pattern is words that are found in this order, anywhere in the text. Between them, `*` stands
/// for any text, and `#` for text that starts with a number.
std::optional<LineParts> match_pattern(std::string_view pattern, std::string_view text);

/// What a message means: a clause, and a sentence without its full stop.
struct Meaning {
  std::string cause = {}; ///< Empty if the parts make no sense.
  std::string cure = {};
  std::string_view code = {}; ///< For `diagnose`, where it is not the row's.
  std::optional<Count> needed = {}, limit = {};
};

/// An error or a warning that warpfit can explain.
struct LogMessage {
  enum class Effect : std::uint8_t {
    warns,
    fails_build,
    fails_launch, ///< The figures of the log's kernels still hold.
    needs_more,   ///< It has little to say alone, so only `diagnose` looks for it.
    common_words, ///< The same, and other programs say it too, so the text must be about GPUs.
  };
  std::string_view pattern;
  Effect effect;
  std::string_view code;
  /// Null where the answer comes from the rest of the text.
  Meaning (*wording)(const LineParts&) = nullptr;
  /// Then: the cure in a framework's own words, or a word that tells the kinds of one code apart.
  std::string_view detail = {};

  /// The pattern's longest run of words, to search a whole log for.
  [[nodiscard]] std::string_view marker() const;
  /// Empty unless `line` is this message, and is whole.
  [[nodiscard]] std::string explain(std::string_view line) const;
};

/// Those of every vendor and tool. The first that explains a line has it.
std::span<const LogMessage> log_messages();

} // namespace warpfit::detail
