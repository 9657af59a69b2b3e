// The loaded driver. Each call looks its symbol up, so one that is missing fails no other.
#pragma once

#include "os/library.hpp"
#include "tools/cuda_driver/abi.hpp"

#include <fmt/core.h>

#include <type_traits>
#include <utility>

namespace warpfit::detail {

class DriverLibrary {
public:
  /// Loads and initialises it. It is never unloaded: the driver's threads outlive their users.
  explicit DriverLibrary(const std::string& name);

  /// If it is set, each call makes it current, and leaves the thread's own as it was.
  std::shared_ptr<CUctx_st> context;

  [[nodiscard]] std::string path() const { return library_.path_of(cu::init.symbol); }

  /// The function itself, for a deleter to call later. Throws if the driver lacks it.
  template <class... Parameters>
  [[nodiscard]] auto find(cu::Call<Parameters...> entry) const {
    return reinterpret_cast<cu::Result (*)(Parameters...)>(address_of(entry.symbol));
  }

  /// Makes the call, and throws `driver::Error` unless it succeeds.
  template <class... Parameters>
  void call(cu::Call<Parameters...> entry, std::type_identity_t<Parameters>... arguments) const {
    const std::shared_ptr<CUctx_st> current = enter_context();
    check(find(entry)(arguments...), entry.symbol);
  }

  /// The same for a call that answers through its first parameter.
  template <class Answer, class... Parameters>
  [[nodiscard]] Answer ask(cu::Call<Answer*, Parameters...> entry,
                           std::type_identity_t<Parameters>... arguments) const {
    Answer answer = {};
    call(entry, &answer, arguments...);
    return answer;
  }

  /// Reads an attribute that only newer drivers know; older ones give `otherwise`.
  template <class Attribute, class Handle>
  [[nodiscard]] int ask_if_known(cu::Call<int*, Attribute, Handle> entry, Attribute attribute,
                                 Handle handle, int otherwise) const try {
    return ask(entry, attribute, handle);
  } catch (const driver::Error& error) {
    if (static_cast<cu::Result>(error.code()) != cu::Result::invalid_value) {
      throw;
    }
    return otherwise;
  }

  /// The device with this ordinal. Throws, naming those that there are, if there is none.
  [[nodiscard]] cu::Device device(int ordinal) const;

private:
  [[nodiscard]] void* address_of(const char* symbol) const;
  void check(cu::Result result, std::string_view symbol) const;
  /// `context` is current for as long as the result lives.
  [[nodiscard]] std::shared_ptr<CUctx_st> enter_context() const;

  os::Library library_;
};

} // namespace warpfit::detail
