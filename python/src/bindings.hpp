#pragma once

#include <nanobind/nanobind.h>

namespace warpfit::python {

void bind_gpus(nanobind::module_& module);
void bind_calc(nanobind::module_& module);
void bind_batch(nanobind::module_& module);
void bind_rows(nanobind::module_& module);
void bind_frames(nanobind::module_& module);
void bind_scans(nanobind::module_& module);

} // namespace warpfit::python
