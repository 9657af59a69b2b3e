#include "gpu/catalogue.hpp"
#include "gpu/device_file.hpp"
#include "io/toml.hpp"

#ifndef __EMSCRIPTEN__
#include "tools/cuda_driver/card.hpp"
#endif

namespace warpfit {

Gpu find_gpu(std::string_view name) {
  name = detail::trim(name);
  if (detail::lower_case(name).ends_with(".toml")) {
    return detail::gpu_from_toml(detail::read_toml_file(std::string(name)));
  }
  if ([[maybe_unused]] const std::optional<int> ordinal = detail::local_ordinal(name)) {
#ifndef __EMSCRIPTEN__
    return detail::local_gpu(driver::Driver(), *ordinal);
#else
    throw Error("this build cannot ask a driver; name the GPU instead");
#endif
  }
  return detail::find_known_gpu(name);
}

} // namespace warpfit
