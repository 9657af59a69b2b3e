// C++ results to Python values, by way of the tables of fields that JSON is written from.
#pragma once

#include "views/view.hpp"

#include <warpfit/output.hpp>

#include <nanobind/nanobind.h>

#include <span>
#include <string>
#include <string_view>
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
  void real(double value) override { add(nb::float_(value)); }
  void text(std::string_view value) override;
  void begin_list() override { open(nb::list()); }
  void end_list() override { open_.pop_back(); }
  void begin_object() override;
  void key(std::string_view name) override { key_ = name; }
  void end_object() override { open_.pop_back(); }

  [[nodiscard]] nb::object result() && { return std::move(result_); }

private:
  void add(nb::object value);
  void open(const nb::object& container);

  nb::object result_;
  nb::object record_type_;
  nb::object last_text_;
  std::vector<nb::object> open_;
  std::string_view key_;
};

/// The value that `write` describes to a `ValueWriter`.
template <class Write>
nb::object build(Write write) {
  ValueBuilder builder;
  write(builder);
  return std::move(builder).result();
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
  std::string text;
  {
    const nb::gil_scoped_release unlocked;
    write_to(Writer([&text](std::string_view piece) { text += piece; }));
  }
  return to_str(text);
}

/// Gives `type`, which has `to_text` and `to_dict`, the methods that are written in Python.
void add_python_methods(nb::handle type);

} // namespace warpfit::python
