// What Nsight Compute prints. A launch starts with a heading,
//
//   NAME (256, 256, 1)x(32, 8, 1), Context 1, Stream 7, Device 0, CC 8.6
//
// with the grid first, and has sections of rows: a label, perhaps a unit, and a value. With
// `--print-summary` the heading has `Invocations N`, and a row has the least, the most and the
// average. A paste may lack the heading, and have its spaces collapsed. Observed in published logs.

#include "read/profile/formats.hpp"

#include <algorithm>
#include <array>

namespace warpfit::detail {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// What follows `key`, up to a comma and a space.
std::string_view value_after(std::string_view line, std::string_view key) {
  const std::size_t at = line.rfind(key);
  const std::string_view rest = at != nowhere ? line.substr(at + key.size()) : "";
  return trim(rest.substr(0, rest.find(", ")));
}

bool starts_with_digit(std::string_view word) { return word.find_first_of("0123456789") == 0; }

/// The last number among `words`, where spaces may also group its digits. Empty if they are prose.
std::string last_number(std::span<const std::string_view> words) {
  std::string number;
  for (const std::string_view word : words) {
    if (!starts_with_digit(word)) {
      return words.size() == 1 || lower_case(word) == "nan" ? "nan" : "";
    }
    const bool goes_on = number.find_first_of(".,") == nowhere &&
                         std::min(word.find_first_of(".,"), word.size()) == 3;
    number = (goes_on ? number : "") + std::string(word);
  }
  return number;
}

/// The metric that a row gives, if any. Its text is empty if the row is prose.
std::optional<std::pair<NcuMetric, NcuValue>> metric_in(std::string_view line) {
  constexpr std::size_t longest_row = 512;
  constexpr std::size_t most_label_words = 5;
  // A quotation's marks are no words.
  const std::vector<std::string_view> words = words_between(line.substr(0, longest_row), " \t|>");
  std::string label;
  for (std::size_t used = 1; used < words.size() && used <= most_label_words; ++used) {
    label.append(used > 1 ? " " : "").append(words[used - 1]);
    if (const std::optional<NcuMetric> metric = ncu_metric(label)) {
      const std::span rest = std::span(words).subspan(used);
      const bool has_unit = rest.size() > 1 && !starts_with_digit(rest.front());
      return {{*metric, metric == NcuMetric::gpu_name
                            ? NcuValue{"", join({rest.begin(), rest.end()}, " ")}
                            : NcuValue{std::string(has_unit ? rest.front() : ""),
                                       last_number(rest.subspan(has_unit ? 1 : 0))}}};
    }
  }
  return std::nullopt;
}

/// Whether a value lacks the two decimals that a percentage or a scaled unit always has.
bool lacks_decimals(const NcuValue& value) {
  return (value.unit == "%" || nanoseconds_in(value.unit) > 1 || bytes_in(value.unit) > 1) &&
         decimals_in(value.text) < 2;
}

class NcuText {
public:
  explicit NcuText(const ProfileLines& lines) : lines_(&lines) {}

  void read_line() {
    const std::string_view line = lines_->text;
    // A source is known once it has started a launch. Other prefixes may be numbers of lines.
    if (const auto known = open_.find(lines_->source); known != open_.end()) {
      now_ = &known->second;
    }
    if (line.starts_with("==PROF==") || line.starts_with("==WARNING==") ||
        line.starts_with("==ERROR==")) {
      seen_ = true;
    } else if (line.starts_with("Section: ")) {
      if (now_ == nullptr || now_->sections.contains(line)) {
        start_launch();
      }
      now_->sections.emplace(line);
      now_->in_statistics = line == "Section: Launch Statistics";
      seen_ = seen_ || now_->in_statistics || line == "Section: Occupancy";
    } else if (line.starts_with("Device ")) {
      read_device(line);
    } else if (const auto row = read_heading(line) ? std::nullopt : metric_in(line);
               row && !row->second.text.empty()) {
      add_metric(row->first, row->second);
    }
    if (now_ != nullptr) {
      now_->widths = {now_->widths[1], line.size()};
    }
  }

  /// For when a table of another format follows.
  void leave_out() const {
    if (std::ranges::any_of(launches_, [](const NcuLaunch& one) { return !one.name.empty(); })) {
      lines_->recording().remark(Severity::error, "unread_rows",
                                 "the launches in Nsight Compute's text before its CSV were not "
                                 "read; give the two as separate files");
    }
  }

  bool finish() {
    for (const auto& [source, open] : open_) {
      const auto& metrics = open.launch->metrics;
      if (open.has_heading &&
          (open.in_statistics ? !metrics.contains(NcuMetric::static_shared) ||
                                    !metrics.contains(NcuMetric::dynamic_shared)
                              : open.sections.empty() && metrics.empty() && !lines_->ended())) {
        remark_cut_launch(lines_->recording());
      }
    }
    if (seen_) {
      record_ncu_launches(std::move(launches_), lines_->recording());
    }
    return seen_;
  }

private:
  /// The launch that one source is printing.
  struct Open {
    NcuLaunch* launch = nullptr;
    bool has_heading = false;
    bool in_statistics = false;
    std::set<std::string, std::less<>> sections;
    std::array<std::size_t, 2> widths = {}; ///< Of its last two lines.
  };

  void start_launch(NcuLaunch launch = {}) {
    launch.capability = capability_;
    now_ = &(open_[lines_->source] = {&add_ncu_launch(std::move(launch), launches_)});
  }

  void read_device(std::string_view line) {
    if (const std::string_view capability = value_after(line, ", CC "); !capability.empty()) {
      capability_ = capability;
    }
  }

  bool read_heading(std::string_view line) {
    std::size_t name_end = nowhere;
    std::optional<Dim3> grid;
    std::optional<Dim3> block;
    if (const std::size_t cross = line.rfind(")x("); cross != nowhere) {
      name_end = std::min(line.rfind('(', cross), cross);
      grid = ncu_dims(line.substr(name_end, cross + 1 - name_end));
      const std::string_view rest = line.substr(cross + 2);
      block = ncu_dims(rest.substr(0, rest.find(')') + 1));
    }
    if (!grid || !block) {
      // A launch that failed has sides of 0. Until 2022 a date stood there.
      const std::size_t context = line.rfind(", Context ");
      if (context == nowhere || line.find(", Stream ", context) == nowhere) {
        return false;
      }
      if (name_end == nowhere) {
        name_end = std::min(line.rfind(", 20", context), context);
        name_end = line.find(')', name_end) == nowhere ? name_end : context;
      }
    }
    read_device(line.substr(name_end));
    const std::optional<Count> calls = printed_count(value_after(line, ", Invocations "));
    start_launch({std::string(trim(line.substr(0, name_end))), "", grid, block,
                  std::max<Count>(calls.value_or(1), 1)});
    seen_ = now_->has_heading = true;
    return true;
  }

  void add_metric(NcuMetric metric, const NcuValue& value) {
    if (now_ == nullptr || (!now_->has_heading && metric != NcuMetric::sm_count &&
                            now_->launch->metrics.contains(metric))) {
      start_launch();
    }
    const std::string_view line = lines_->text;
    // Values are aligned on the right, so a whole row is as wide as those before it.
    const auto [earlier, before] = now_->widths;
    if (!lines_->ended() &&
        (lacks_decimals(value) || value.text.ends_with('.') ||
         (earlier == before && line.size() < before && contains(line, "   ")))) {
      remark_cut_launch(lines_->recording());
      return;
    }
    now_->launch->metrics[metric] = value;
    seen_ = seen_ || metric == NcuMetric::registers;
  }

  const ProfileLines* lines_;
  std::deque<NcuLaunch> launches_;
  std::map<std::string, Open> open_;
  Open* now_ = nullptr;
  std::string capability_;
  bool seen_ = false;
};

} // namespace

bool read_ncu_text(ProfileLines& lines, const std::function<bool()>& is_other) {
  NcuText text(lines);
  while (lines.next()) {
    if (is_other()) {
      text.leave_out();
      return false;
    }
    text.read_line();
  }
  return text.finish();
}

} // namespace warpfit::detail
