#pragma once

#include "values.hpp"

#include <warpfit/report.hpp>

#include <memory>

namespace warpfit::python {

/// What `warpfit._inputs` makes: a path or a name, the contents or `None`, Triton's metadata, and a
/// report's answer or `None`. The contents are a `memoryview`, which pins its bytes for as long as
/// the list lives.
std::vector<Input> inputs_from(const nb::list& items);

/// A `Kernel` for each of the report's rows. They share it, and convert a field only when asked.
/// `source` is Python's record of how the report was made.
nb::list rows_of(const std::shared_ptr<const Report>& report, nb::handle source);

} // namespace warpfit::python
