// The JSON behind a web page. A library has tens of thousands of kernels, a few thousand distinct
// sets of resources, and far fewer distinct curves and sentences. So a row refers to a view, a view
// is a list of references into one pool of values, and nothing is stored twice.
#pragma once

#include "views/view.hpp"

#include <deque>
#include <unordered_map>

namespace warpfit::detail {

// Each is one HTML file that needs nothing else.
void write_html(const Report& report, const Writer& out);
void write_html(const Diff& diff, const Writer& out);
void write_html(const Profile& profile, const Writer& out);

/// The page of web/report, around the data whose members `write_data` writes.
void write_html_page(const std::function<void(JsonWriter&)>& write_data, const Writer& out);

/// One kernel as the pages show it: named parts, each of which is some of `json`.
struct View {
  struct Part {
    std::string_view name;
    std::size_t start, size;
  };
  std::string json;
  std::vector<Part> parts;
};

View make_view(const Kernel& kernel, const Explanation& explanation);

/// Numbers distinct texts in the order of their arrival.
struct TextPool {
  std::size_t add(std::string_view text);

  std::deque<std::string> texts;
  std::unordered_map<std::string_view, std::size_t> index_of;
};

class PageData {
public:
  /// `jobs` is as in `ScanOptions`.
  explicit PageData(int jobs) : jobs_(jobs) {}

  /// Each of these returns the index by which the page finds what was added.
  std::size_t add_name(const std::string& stored) { return names_.add(stored); }
  std::size_t add_value(const std::function<void(ValueWriter&)>& write_value);
  std::size_t add_file(const Kernel& kernel);
  /// `make` is called later, from any thread.
  std::size_t add_view(std::function<View()> make);

  /// Writes the members `names`, `parts`, `views` and `values`. Call it once, and last.
  void write_members(JsonWriter& json);

private:
  void write_names(JsonWriter& json) const;
  void write_views(JsonWriter& json);

  int jobs_;
  TextPool names_;
  TextPool values_;
  std::unordered_map<std::string, std::size_t> files_; ///< Indices into `values_`.
  std::vector<std::function<View()>> views_;
};

/// The members `complete` and `diagnostics`, with control characters made visible.
void write_status(bool complete, std::span<const Diagnostic> diagnostics, JsonWriter& json);

/// Writes a report's members into the open object. Returns the first kernel of each view.
std::vector<std::size_t> write_report_data(const Report& report, JsonWriter& json);
void write_profile_data(const Profile& profile, JsonWriter& json);

} // namespace warpfit::detail
