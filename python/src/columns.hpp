// Many of a report's rows at once. A library has far fewer distinct names and plans than rows, so
// each of those is converted only once.
#pragma once

#include "values.hpp"

namespace warpfit::python {

struct PlannedRow {
  const Kernel* kernel;
  const Plan* plan;
};

/// The fields in groups. Each is a list of values for each field, and each row's place in those.
nb::list columns_of(std::span<const PlannedRow> rows);

/// A record for each row. No two share anything that can be changed.
nb::list records_of(std::span<const PlannedRow> rows);

} // namespace warpfit::python
