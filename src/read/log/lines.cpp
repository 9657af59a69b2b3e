// Prefixes can stack in any order, as when CI runs Docker:
//
//   2025-03-01T09:30:00.1234567Z    GitHub Actions, Azure Pipelines, `docker logs -t`
//   job<TAB>step<TAB>2025-03-01T…   `gh run view --log`
//   [2025-03-01T09:30:00Z]          Jenkins; also a bare or bracketed 09:30:00
//   #12 3.456                       Docker BuildKit: the step, and seconds into it
//   builder-1  |                    Docker Compose
//   3>  or  3:2>                    MSBuild: the project
//   0:  [0]  [1,0]<stdout>:         srun -l, MPICH and Open MPI: the rank. Also torchrun's [rank0]:

#include "names/kernel_name.hpp"
#include "read/log/log.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace warpfit::detail {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::string_view digits = "0123456789";

/// Prefixes are short, and few: this keeps the work on a line linear in its length.
constexpr std::size_t longest_prefix = 256;
constexpr std::size_t most_prefixes = 8;

std::string_view first_word(std::string_view text) {
  text = text.substr(0, text.find(' '));
  return text.substr(0, text.find('\t'));
}

bool is_date_or_time(std::string_view word) {
  const auto has_two = [&](char c) { return word.find(c, word.find(c) + 1) != npos; };
  return (has_two(':') || has_two('-')) && consists_of(word, "0123456789-:.,+TZ[]") &&
         word.find_first_of(digits) <= 1;
}

/// The start of `word` that names a rank, if any.
std::string_view rank_in(std::string_view word) {
  if (!word.starts_with('[')) {
    return word.ends_with(':') && consists_of(word.substr(0, word.size() - 1), digits) ? word : "";
  }
  for (const std::string_view end : {"]<stdout>:", "]<stderr>:", "]:"}) {
    if (const std::size_t at = word.find(end); at != npos) {
      return word.substr(0, at + end.size());
    }
  }
  return word.ends_with(']') && consists_of(word.substr(1, word.size() - 2), digits) ? word : "";
}

/// In lower case, and a space for a tab or a line break.
char folded(char c) {
  if (c == '\t' || c == '\n') {
    return ' ';
  }
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

/// Where `words` end if they start at `at`, or else `npos`.
std::size_t end_of_words(std::string_view text, std::size_t at, std::string_view words) {
  for (const char wanted : words) {
    at = std::min(text.find_first_not_of(wanted == ' ' ? " \t\n" : "_\n", at), text.size());
    if (wanted != ' ' && wanted != '_') {
      if (at == text.size() || folded(text[at]) != folded(wanted)) {
        return npos;
      }
      ++at;
    }
  }
  return at;
}

} // namespace

std::string_view unquoted(std::string_view text) {
  // Between plain quotes, what is not ASCII belongs to the name.
  const bool plain = trim(text).starts_with('\'') && trim(text).ends_with('\'');
  const auto is_quote = [plain](char c) {
    const auto byte = static_cast<unsigned char>(c);
    return byte <= ' ' || (byte > '~' && !plain) || c == '\'' || c == '"' || c == '`' || c == '\\';
  };
  while (!text.empty() && is_quote(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_quote(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

std::string shown_function(std::string_view printed) {
  return in_quotes(parse_stored(unquoted(printed)).bare());
}

/// Notes the stream or the rank that the text starts with. Returns the prefix's length, or 0.
std::size_t LogLines::read_prefix() {
  const std::string_view line = text.substr(0, longest_prefix);
  const std::string_view word = first_word(line);
  const std::string_view second = first_word(trim(line.substr(word.size())));
  const std::size_t both = line.find(second, word.size()) + second.size();
  if (is_date_or_time(word)) {
    return word.size();
  }
  if (const std::size_t mark = word.find('>');
      mark != npos && consists_of(word.substr(0, mark), "0123456789:")) {
    stream += word.substr(0, mark + 1);
    return mark + 1;
  }
  if (const std::string_view own = rank_in(word); !own.empty()) {
    rank += own;
    return own.size();
  }
  if (word.starts_with('#') && consists_of(word.substr(1), digits)) {
    stream += word;
    return consists_of(second, "0123456789.") && contains(second, ".") ? both : word.size();
  }
  // Compilers quote source as `12 | code`, which is no prefix.
  if (second == "|" && !consists_of(word, digits)) {
    stream += word;
    return both;
  }
  const std::size_t job = line.find('\t');
  const std::size_t step = job != npos ? line.find('\t', job + 1) : npos;
  if (step != npos && is_date_or_time(first_word(line.substr(step + 1)))) {
    stream += line.substr(0, job);
    return step + 1;
  }
  return 0;
}

void LogLines::set(std::string_view saved) {
  constexpr std::string_view no_break_space = "\xc2\xa0"; // In logs copied from a web page.
  text = without_colours(saved, storage_);
  if (text.find(no_break_space) != npos) {
    text = storage_ = replace_all(text, no_break_space, " ");
  }
  stream.clear();
  rank.clear();
  text = trim(text);
  for (std::size_t count = 0, length = 1; count < most_prefixes && length > 0; ++count) {
    length = read_prefix();
    text = trim(text.substr(length));
  }
  // MSBuild can also put the project's path at the end.
  text = text.ends_with("proj]") ? trim(text.substr(0, text.rfind(" ["))) : text;
}

bool LogLines::next() {
  for (text = {}; text.empty() && !(rest_.empty() && rest_of_line_.empty());) {
    if (rest_of_line_.empty()) {
      const std::string_view line = take_until(rest_, "\n");
      ++number;
      // Python prints a JIT compiler's whole log as one string literal.
      if (line.find("\\nptxas ") == npos && line.find("\\ninfo ") == npos) {
        set(line);
        continue;
      }
      rest_of_line_ = line;
    }
    set(take_until(rest_of_line_, "\\n"));
  }
  return !text.empty();
}

std::optional<Count> leading_figure(std::string_view text) {
  text = unquoted(text);
  const bool hexadecimal = take_prefix(text, "0x");
  const std::optional<Count> value = take_number<Count>(text, hexadecimal ? 16 : 10);
  constexpr Count most = 1LL << 48; // So that sums of them cannot overflow.
  return value >= 0 && value < most ? value : std::nullopt;
}

std::string_view LogMessage::marker() const {
  return std::ranges::max(words_between(pattern, "*#"), {}, &std::string_view::size);
}

std::vector<std::string_view> words_between(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  for (std::size_t at = text.find_first_not_of(separators); at != npos;
       at = text.find_first_not_of(separators, at + words.back().size())) {
    words.push_back(text.substr(at, text.find_first_of(separators, at) - at));
  }
  return words;
}

std::pair<std::size_t, std::size_t> find_words(std::string_view text, std::string_view words) {
  if (words.empty()) {
    return {};
  }
  const char first = folded(words.front());
  for (std::size_t at = 0; at < text.size(); ++at) {
    // A run of spaces is tried once.
    if (folded(text[at]) == first && (first != ' ' || at == 0 || folded(text[at - 1]) != ' ')) {
      if (const std::size_t end = end_of_words(text, at, words); end != npos) {
        return {at, end};
      }
    }
  }
  return {npos, 0};
}

std::optional<LineParts> match_pattern(std::string_view pattern, std::string_view text) {
  LineParts parts{text};
  // Each turn takes a mark and the words after it. The first words have no mark.
  for (char mark = '\0';; pattern.remove_prefix(1)) {
    const std::string_view words = pattern.substr(0, pattern.find_first_of("*#"));
    const auto [start, end] = words.empty() && mark != '\0' ? std::pair(text.size(), text.size())
                                                            : find_words(text, words);
    const std::optional<Count> figure = mark == '#' ? leading_figure(text.substr(0, start)) : 0;
    if (start == npos || !figure) {
      return std::nullopt;
    }
    if (mark != '\0') {
      parts.text.push_back(text.substr(0, start));
    }
    if (mark == '#') {
      parts.figures.push_back(*figure);
    }
    text.remove_prefix(end);
    pattern.remove_prefix(words.size());
    if (pattern.empty()) {
      return parts;
    }
    mark = pattern.front();
  }
}

std::string LogMessage::explain(std::string_view line) const {
  const std::optional<LineParts> parts = match_pattern(pattern, line);
  const Meaning meaning = parts ? wording(*parts) : Meaning();
  return meaning.cure.empty() ? meaning.cause : meaning.cause + ". " + meaning.cure;
}

} // namespace warpfit::detail
