#include "values.hpp"

#include "support/text.hpp"

namespace warpfit::python {

nb::str to_str(std::string_view text) {
  PyObject* decoded =
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "backslashreplace");
  if (decoded == nullptr) {
    throw nb::python_error();
  }
  return nb::steal<nb::str>(decoded);
}

std::string_view view_of(nb::handle text) {
  Py_ssize_t size = 0;
  const char* data = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (data == nullptr) {
    throw nb::python_error();
  }
  return {data, static_cast<std::size_t>(size)};
}

std::string bytes_of(nb::handle value) {
  const auto bytes = nb::cast<nb::bytes>(value);
  return {bytes.c_str(), bytes.size()};
}

void ValueBuilder::text(std::string_view value) {
  if (!member_->text_object.is_valid() || member_->text != value) {
    member_->text_object = to_str(value);
    member_->text = view_of(member_->text_object);
  }
  add(member_->text_object);
}

void ValueBuilder::key(std::string_view name) {
  Member*& next = member_->next;
  if (next == nullptr || next->key.data() != name.data() || next->key.size() != name.size()) {
    next = &members_[name];
    next->key = name;
    if (!next->key_object.is_valid()) {
      next->key_object = to_str(name);
    }
  }
  member_ = next;
}

void ValueBuilder::begin_object() {
  if (!record_type_.is_valid()) {
    record_type_ = nb::module_::import_("warpfit._record").attr("Record");
  }
  open(record_type_());
}

void ValueBuilder::add(nb::handle value) {
  if (open_.empty()) {
    result_ = nb::borrow(value);
    return;
  }
  PyObject* container = open_.back().ptr();
  if ((PyList_CheckExact(container)
           ? PyList_Append(container, value.ptr())
           : PyDict_SetItem(container, member_->key_object.ptr(), value.ptr())) != 0) {
    throw nb::python_error();
  }
}

void ValueBuilder::open(const nb::object& container) {
  add(container);
  open_.push_back(container);
}

OutputOptions output_options(std::string_view format) {
  const auto& names = detail::enum_names<Format>;
  if (const auto* found = std::ranges::find(names, format); found != names.end()) {
    return {.format = static_cast<Format>(found - names.begin())};
  }
  throw Error("--format: " + detail::in_quotes(format) + " is unknown" +
              detail::did_you_mean(format, {names.begin(), names.end()}));
}

void add_python_methods(nb::handle type) {
  nb::module_::import_("warpfit._methods").attr("add_methods")(type);
}

} // namespace warpfit::python
