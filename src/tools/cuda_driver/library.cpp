#include "tools/cuda_driver/library.hpp"

#include "io/files.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace warpfit::detail {
namespace {

/// Empty where the driver's own words are all that is known.
std::string likely_cause(cu::Result result) {
  switch (result) {
  case cu::Result::stub_library:
    return "the CUDA toolkit's stub library was loaded in place of the driver; take its folder "
           "out of LD_LIBRARY_PATH";
  case cu::Result::no_device:
    return "there is no NVIDIA GPU, or CUDA_VISIBLE_DEVICES or a container hides it";
  case cu::Result::system_driver_mismatch:
    return "the driver's library and its kernel module differ; after an upgrade, reboot";
  case cu::Result::device_unavailable: return "another process has exclusive use of the GPU";
  case cu::Result::out_of_memory: return "the GPU's memory is full";
  case cu::Result::no_binary_for_gpu: return "the image has no code that this GPU runs";
  case cu::Result::invalid_image:
  case cu::Result::invalid_source:
    return "the image is damaged, not yet linked, or from a toolkit newer than the driver";
  case cu::Result::invalid_ptx: return "the driver cannot compile the PTX";
  case cu::Result::unsupported_ptx_version: return "the PTX is newer than the driver";
  case cu::Result::invalid_context: return "the function's context is not current on this thread";
  case cu::Result::invalid_handle: return "the handle is null, or its module has been unloaded";
  case cu::Result::not_found: return "the module has no kernel of that name; C++ names are mangled";
  case cu::Result::invalid_cluster_size:
    return "the cluster is too large, differs from the kernel's own, or does not divide the grid";
  default: return {};
  }
}

os::Library load_driver(const std::string& name) try {
  return os::Library(name);
} catch (const Error& error) {
  throw driver::Error(
      driver::Error::no_library,
      fmt::format("no NVIDIA driver could be loaded ({}); check that nvidia-smi works here",
                  error.what()));
}

} // namespace

DriverLibrary::DriverLibrary(const std::string& name) : library_(load_driver(name)) {
  if (library_.find(cu::init.symbol) == nullptr) {
    throw driver::Error(driver::Error::no_library,
                        fmt::format("'{}' is not an NVIDIA driver: it has no cuInit", name));
  }
  call(cu::init, 0);
}

void DriverLibrary::check(cu::Result result, std::string_view symbol) const {
  if (result == cu::Result::success) {
    return;
  }
  // The stub library has no words for any error.
  const auto words = [&](cu::Call<cu::Result, const char**> entry, const std::string& otherwise) {
    const char* text = nullptr;
    const bool has_words = library_.find(entry.symbol) != nullptr &&
                           find(entry)(result, &text) == cu::Result::success && text != nullptr;
    return has_words ? text : otherwise;
  };
  const int code = static_cast<int>(result);
  const std::string cause =
      likely_cause(result).empty() ? words(cu::get_error_string, "") : likely_cause(result);
  throw driver::Error(code, fmt::format("{} failed with {}{}{}", take_until(symbol, "_v"),
                                        words(cu::get_error_name, fmt::format("error {}", code)),
                                        cause.empty() ? "" : ": ", cause));
}

cu::Device DriverLibrary::device(int ordinal) const {
  const int count = ask(cu::get_device_count);
  if (count == 0) {
    throw driver::Error(static_cast<int>(cu::Result::no_device),
                        likely_cause(cu::Result::no_device));
  }
  if (ordinal < 0 || ordinal >= count) {
    throw driver::Error(
        static_cast<int>(cu::Result::invalid_device),
        fmt::format("there is no GPU {}: the driver has {}", ordinal,
                    count == 1 ? "only GPU 0" : fmt::format("GPUs 0 to {}", count - 1)));
  }
  return ask(cu::get_device, ordinal);
}

void* DriverLibrary::address_of(const char* symbol) const {
  void* address = library_.find(symbol);
  if (address == nullptr) {
    throw driver::Error(driver::Error::missing_call,
                        fmt::format("the driver is too old to have {}", symbol));
  }
  return address;
}

std::shared_ptr<CUctx_st> DriverLibrary::enter_context() const {
  if (!context) {
    return nullptr;
  }
  const auto pop = find(cu::pop_context);
  check(find(cu::push_context)(context.get()), cu::push_context.symbol);
  return {context.get(), [pop](CUctx_st* popped) { pop(&popped); }};
}

} // namespace warpfit::detail

namespace warpfit::driver {

namespace cu = detail::cu;

Driver::Driver(const std::string& library)
    : library_(std::make_shared<detail::DriverLibrary>(library)) {}

int Driver::version() const { return library_->ask(cu::get_version); }

std::string Driver::file_name() const {
  return std::string(detail::last_parts(detail::resolved(library_->path()), 1, "/"));
}

int Driver::device_count() const { return library_->ask(cu::get_device_count); }

Device Driver::device(int ordinal) const {
  using Attribute = cu::DeviceAttribute;
  const cu::Device handle = library_->device(ordinal);
  const auto get = [&](Attribute attribute) {
    return library_->ask(cu::get_device_attribute, attribute, handle);
  };
  const auto get_if_known = [&](Attribute attribute) {
    return library_->ask_if_known(cu::get_device_attribute, attribute, handle, nvidia::unreported);
  };

  std::array<char, 257> name = {};
  library_->call(cu::get_device_name, name.data(), static_cast<int>(name.size() - 1), handle);

  Device device{name.data()};
  device.limits = {
      .sm = get(Attribute::major) * 10 + get(Attribute::minor),
      .sm_count = get(Attribute::sm_count),
      .warp_size = get(Attribute::warp_size),
      .max_block_size = get(Attribute::max_block_size),
      .threads_per_sm = get(Attribute::threads_per_sm),
      .blocks_per_sm = get_if_known(Attribute::blocks_per_sm),
      .registers_per_sm = get(Attribute::registers_per_sm),
      .registers_per_block = get(Attribute::registers_per_block),
      .shared_per_sm = get(Attribute::shared_per_sm),
      .shared_per_block = get(Attribute::shared_per_block),
      .shared_per_block_opt_in = get_if_known(Attribute::shared_per_block_opt_in),
      .shared_reserved = get_if_known(Attribute::shared_reserved),
  };
  const int clock_khz = get_if_known(Attribute::memory_clock_khz);
  const int bus_bits = get_if_known(Attribute::memory_bus_bits);
  if (clock_khz > 0 && bus_bits > 0) {
    device.peak_bandwidth_gbps = 2.0 * clock_khz * bus_bits / 8 / 1e6; // Two transfers a cycle.
  }
  return device;
}

Context::Context(const Driver& driver, int ordinal) {
  detail::DriverLibrary library = *driver.library_;
  const auto release = library.find(cu::release_context);
  const cu::Device device = library.device(ordinal);
  library.context = {library.ask(cu::retain_context, device), [=](CUctx_st*) { release(device); }};
  library_ = std::make_shared<detail::DriverLibrary>(library);
}

CUctx_st* Context::handle() const { return library_->context.get(); }

Module::Module(const Context& context, std::span<const std::byte> image)
    : library_(context.library_) {
  // The driver is given no size. The copy is aligned for it, ends PTX with the zero that it looks
  // for, and is still there if it loads a kernel lazily.
  const auto copy = std::make_shared<std::vector<std::byte>>(image.size() + 1);
  std::ranges::copy(image, copy->begin());
  const auto unload = [library = library_, copy](CUmod_st* module) {
    try {
      library->call(cu::unload_module, module);
    } catch (const Error&) { // NOLINT(bugprone-empty-catch)
      // The context has been destroyed, as at exit, and the module with it.
    }
  };
  module_ = {library_->ask(cu::load_module, copy->data()), unload};
}

CUmod_st* Module::handle() const { return module_.get(); }

Function Module::function(const std::string& name) const {
  return {*this, library_->ask(cu::get_function, handle(), name.c_str())};
}

} // namespace warpfit::driver
