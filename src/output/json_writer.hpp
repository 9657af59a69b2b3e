#pragma once

#include "core/field.hpp"

#include <warpfit/error.hpp>

#include <functional>
#include <string>
#include <vector>

namespace warpfit::detail {

/// Streams JSON. Containers nested less than `open_depth` deep get a line for each element, and
/// deeper ones stay on one line, so that a list of kernels reads and diffs well.
class JsonWriter final : public ValueWriter {
public:
  using Out = std::function<void(std::string_view)>;

  /// Without `out`, everything stays in `buffer()`.
  explicit JsonWriter(Out out = {}, int open_depth = 0);

  void null() override;
  void boolean(bool value) override;
  void integer(Count value) override;
  void real(double value) override;
  void text(std::string_view value) override;
  void begin_list() override { open('['); }
  void end_list() override { close(']'); }
  void begin_object() override { open('{'); }
  void key(std::string_view name) override;
  void end_object() override { close('}'); }

  /// As `key`, for a name that comes from an input and so needs escaping.
  void text_key(std::string_view name);

  /// Puts text that is JSON already where the next element, or the next members, would go.
  void raw(std::string_view json);

  /// Opens the top-level object, with its `schema`.
  void begin_document();
  /// The members `complete` and `diagnostics`.
  void scan_status(bool complete, const std::vector<Diagnostic>& diagnostics);
  /// Closes the top-level object and hands over what is left.
  void end_document();

  [[nodiscard]] std::string& buffer() { return buffer_; }

private:
  void separate();
  void open(char bracket);
  void close(char bracket);
  void new_line();
  void flush();

  Out out_;
  std::string buffer_;
  int open_depth_;
  int depth_ = 0;
  bool first_ = true;
  bool after_key_ = false;
};

/// What `write` puts into a JSON writer.
template <class Write>
std::string json_text(const Write& write) {
  thread_local std::string spare; // A buffer that has grown already.
  JsonWriter json;
  json.buffer().swap(spare);
  json.buffer().clear();
  write(json);
  json.buffer().swap(spare);
  return spare;
}

} // namespace warpfit::detail
