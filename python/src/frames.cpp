// The two steps from records to a data frame that visit every value.
#include "bindings.hpp"
#include "values.hpp"

namespace warpfit::python {
namespace {

/// A list of values for each key of the dictionaries, with None where one lacks the key.
nb::dict transposed(const nb::list& records) {
  const PausedCollector paused;
  nb::dict columns;
  std::vector<std::pair<nb::handle, nb::handle>> last; // The key and column at each place.
  for (std::size_t row = 0; row < records.size(); ++row) {
    std::size_t place = 0;
    for (const auto [key, value] : nb::cast<nb::dict>(records[row])) {
      auto& [name, column] = place < last.size() ? last[place] : last.emplace_back();
      if (!name.is(key)) {
        if (!columns.contains(key)) {
          columns[key] = nb::list(nb::make_tuple(nb::none())) * nb::int_(records.size());
        }
        name = key;
        column = columns[key];
      }
      nb::borrow<nb::list>(column)[row] = value;
      ++place;
    }
  }
  return columns;
}

/// For counts or truth values of which some are None: their type, them as 64-bit numbers, and a
/// byte for each that marks the None. For any other list, None.
nb::object masked(const nb::list& values) {
  std::vector<std::int64_t> numbers;
  std::string missing;
  nb::handle kind;
  for (const nb::handle value : values) {
    if (!value.is_none()) {
      if (kind.is_valid() ? !kind.is(value.type()) : !nb::isinstance<nb::int_>(value)) {
        return nb::none();
      }
      kind = value.type();
    }
    numbers.push_back(value.is_none() ? 0 : PyLong_AsLongLong(value.ptr()));
    if (numbers.back() == -1 && PyErr_Occurred() != nullptr) {
      throw nb::python_error();
    }
    missing.push_back(value.is_none() ? 1 : 0);
  }
  if (!kind.is_valid() || missing.find(1) == std::string::npos) {
    return nb::none();
  }
  return nb::make_tuple(kind, nb::bytearray(numbers.data(), std::span(numbers).size_bytes()),
                        nb::bytearray(missing.data(), missing.size()));
}

} // namespace

void bind_frames(nb::module_& module) {
  module.def("transposed", transposed);
  module.def("masked", masked);
}

} // namespace warpfit::python
