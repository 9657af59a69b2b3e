// C++ results to Python values, by way of the tables of fields that JSON is written from.
#pragma once

#include "io/bytes.hpp"
#include "views/view.hpp"

#include <warpfit/output.hpp>

#include <nanobind/nanobind.h>

#include <bit>
#include <cmath>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace warpfit::python {

namespace nb = nanobind;

/// Bytes that are not UTF-8 become `\xNN`, as they do in JSON.
nb::str to_str(std::string_view text);

/// The text of a `str`, which must outlive the view.
std::string_view view_of(nb::handle text);

/// The contents of a `bytes`.
std::string bytes_of(nb::handle value);

/// Builds the Python value that it is told of. Objects become `warpfit.Record`s.
class ValueBuilder final : public detail::ValueWriter {
public:
  void null() override { add(nb::none()); }
  void boolean(bool value) override { add(nb::bool_(value)); }
  void integer(Count value) override { add(nb::int_(value)); }
  void real(double value) override { std::isfinite(value) ? add(nb::float_(value)) : null(); }
  void text(std::string_view value) override;
  void begin_list() override { open(nb::list()); }
  void end_list() override { open_.pop_back(); }
  void begin_object() override;
  void key(std::string_view name) override;
  void end_object() override { open_.pop_back(); }

  /// The last whole value.
  [[nodiscard]] nb::object result() const { return result_; }

private:
  /// What is kept for a key, since one object is much like the one before.
  struct Member {
    std::string_view key, text;
    nb::object key_object, text_object;
    Member* next = nullptr;
  };

  void add(nb::handle value);
  void open(const nb::object& container);

  nb::object result_;
  nb::object record_type_;
  std::vector<nb::object> open_;
  std::unordered_map<std::string_view, Member> members_;
  Member unnamed_;
  Member* member_ = &unnamed_;
};

/// New records hold no cycles, but the collector would search them again and again as they grow.
class PausedCollector {
public:
  PausedCollector() = default;
  PausedCollector(const PausedCollector&) = delete;
  PausedCollector(PausedCollector&&) = delete;
  PausedCollector& operator=(const PausedCollector&) = delete;
  PausedCollector& operator=(PausedCollector&&) = delete;
  ~PausedCollector() {
    if (was_enabled_) {
      PyGC_Enable();
    }
  }

private:
  bool was_enabled_ = PyGC_Disable() != 0;
};

/// The value that `write` describes to a `ValueWriter`.
template <class Write>
nb::object build(Write write) {
  ValueBuilder builder;
  write(builder);
  return builder.result();
}

/// A record, whose members `write_members` writes.
template <class WriteMembers>
nb::object build_record(WriteMembers write_members) {
  return build([&](ValueBuilder& out) { out.object([&] { write_members(out); }); });
}

/// Gives `type` a property for each field of the part of it that `part_of` returns.
template <class Class, class Field, class PartOf>
void add_properties(nb::class_<Class>& type, std::span<const Field> fields, PartOf part_of) {
  for (const Field& field : fields) {
    type.def_prop_ro(
        std::string(field.name).c_str(),
        [&field, part_of](Class& self) {
          return build([&](ValueBuilder& out) { field.write(part_of(self), out); });
        },
        std::string(field.description).c_str());
  }
}

/// Gives `type`, which has a `plan()`, the property `_headline`: the answer, and what it assumes.
template <class Class>
void add_headline(nb::class_<Class>& type) {
  type.def_prop_ro("_headline", [](const Class& self) {
    using namespace detail;
    const Plan& plan = self.plan();
    return to_str(
        trim(gpu_label(plan) + ": " + verdict_text(plan) + ".\n" + assumptions_text(plan)));
  });
}

/// Throws `Error` for a name that is not one of `--format`'s.
OutputOptions output_options(std::string_view format);

/// Everything that `write_to` writes, with the interpreter lock released meanwhile.
template <class WriteTo>
nb::str collect_text(WriteTo write_to) {
  detail::Buffer text; // Unlike a string, it grows without a copy.
  std::size_t size = 0;
  {
    const nb::gil_scoped_release unlocked;
    write_to(Writer([&](std::string_view piece) {
      const auto room = text.resize(std::bit_ceil(size + piece.size())).subspan(size);
      std::ranges::copy(std::as_bytes(std::span(piece)), room.begin());
      size += piece.size();
    }));
  }
  return to_str(text.bytes().text().substr(0, size));
}

/// Gives `type`, which has `to_text` and `to_dict`, the methods that are written in Python.
void add_python_methods(nb::handle type);

} // namespace warpfit::python
