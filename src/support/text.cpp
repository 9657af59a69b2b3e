#include "support/text.hpp"

#include "os/process.hpp"

#include "support/numbers.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

namespace warpfit::detail {
namespace {

/// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> last(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
    older.swap(last);
    last.swap(row);
  }
  return last.back();
}

/// The length of the terminal control sequence that `text` starts with (ECMA-48).
std::size_t sequence_length(std::string_view text) {
  const char kind = text.size() > 1 ? text[1] : '\0';
  if (kind == '[') {
    const std::size_t last = text.find_first_not_of("0123456789;:<=>?! ", 2);
    return last == std::string_view::npos ? text.size() : last + 1;
  }
  if (kind == ']' || kind == '_') { // A link, or Buildkite's timestamp.
    const std::size_t end = text.find_first_of("\a\x1b", 2);
    return end == std::string_view::npos ? text.size() : end + (text[end] == '\a' ? 1 : 0);
  }
  return std::min<std::size_t>(kind == '(' ? 3 : 2, text.size());
}

} // namespace

bool contains(std::string_view text, std::string_view part) {
  return part.empty() || !os::from_first(text, part).empty();
}

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

bool ends_with_any(std::string_view text, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(endings, [&](std::string_view end) { return text.ends_with(end); });
}

bool consists_of(std::string_view text, std::string_view characters) {
  return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}

bool is_one_of(std::string_view word, std::string_view list) {
  return std::ranges::count(split(list, ' '), word) > 0;
}

std::string_view text_after(std::string_view text, std::string_view marker) {
  take_until(text, marker);
  return text;
}

std::string_view take_until(std::string_view& text, std::string_view separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + separator.size(), text.size()));
  return part;
}

std::string replace_all(std::string_view text, std::string_view old, std::string_view with) {
  std::string out;
  for (std::size_t at = text.find(old); at != std::string_view::npos; at = text.find(old)) {
    out.append(text.substr(0, at)).append(with);
    text.remove_prefix(at + old.size());
  }
  return out.append(text);
}

std::string_view last_parts(std::string_view path, std::size_t count, std::string_view marks) {
  std::size_t mark = path.size();
  for (; count > 0 && mark != std::string_view::npos; --count) {
    mark = mark == 0 ? std::string_view::npos : path.find_last_of(marks, mark - 1);
  }
  return path.substr(std::min(mark + 1, path.size()));
}

std::string_view without_colours(std::string_view line, std::string& storage) {
  if (line.find('\x1b') == std::string_view::npos) {
    return line;
  }
  storage.clear();
  for (std::size_t at = line.find('\x1b'); at != std::string_view::npos; at = line.find('\x1b')) {
    storage.append(line.substr(0, at));
    line.remove_prefix(at + sequence_length(line.substr(at)));
  }
  return storage.append(line);
}

bool split_cells(std::string_view line, char separator, std::vector<std::string>& cells) {
  cells.assign(1, "");
  bool quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (quoted && c != '"') {
      const std::string_view run = line.substr(at, line.find('"', at) - at);
      cells.back() += run;
      at += run.size() - 1;
    } else if (quoted && line.substr(at, 2) == "\"\"") {
      cells.back() += line[at++];
    } else if (c == '"' && (quoted || trim(cells.back()).empty())) {
      quoted = !quoted;
    } else if (c == separator && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += c;
    }
  }
  return !quoted;
}

std::string_view trim(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  const auto first = std::ranges::find_if_not(text, is_blank);
  return {first,
          std::find_if_not(text.rbegin(), std::make_reverse_iterator(first), is_blank).base()};
}

std::string lower_case(std::string_view text) {
  std::string out(text);
  for (char& c : out) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return out;
}

std::string capitalised(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') {
    text[0] = static_cast<char>(text[0] - 'a' + 'A');
  }
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = text.find(separator); end != std::string_view::npos;
       end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string out;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    out.append(i > 0 ? separator : "").append(parts[i]);
  }
  return out;
}

std::string listed(const std::vector<std::string>& parts, std::string_view last) {
  if (parts.size() < 2) {
    return join(parts, "");
  }
  return join({parts.begin(), parts.end() - 1}, ", ") + " " + std::string(last) + " " +
         parts.back();
}

std::string some_of(std::vector<std::string> parts, std::size_t most) {
  if (const std::size_t count = parts.size(); count > most + 1) {
    parts.resize(most);
    parts.push_back(grouped(static_cast<Count>(count - most)) + " more");
  }
  return listed(parts);
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t most = 120;
  return "'" + std::string(text.substr(0, most)) + (text.size() > most ? "...'" : "'");
}

std::vector<std::size_t>
near_matches(std::string_view typed, const std::vector<std::string>& candidates, std::size_t most) {
  const std::string wanted = lower_case(typed.substr(0, 80));
  std::vector<std::pair<std::size_t, std::size_t>> scored;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const std::string candidate = lower_case(candidates[i]);
    const std::size_t distance = edit_distance(wanted, candidate);
    if (distance <= std::max<std::size_t>(1, (wanted.size() + 1) / 3)) {
      scored.emplace_back(distance * 100, i);
    } else if (wanted.size() >= 3 && candidate.find(wanted) != std::string::npos) {
      scored.emplace_back(100 + distance, i);
    }
  }
  std::ranges::sort(scored);
  std::vector<std::size_t> nearest;
  for (std::size_t i = 0; i < std::min(most, scored.size()); ++i) {
    nearest.push_back(scored[i].second);
  }
  return nearest;
}

std::string did_you_mean(std::string_view typed, const std::vector<std::string>& candidates) {
  const auto nearest = near_matches(typed, candidates, 1);
  return nearest.empty() ? "; use " + listed(candidates, "or")
                         : "; did you mean " + in_quotes(candidates[nearest.front()]) + "?";
}

} // namespace warpfit::detail
