#include "read/after/pool.hpp"

#include "core/kernel_fields.hpp"

#include <utility>

namespace warpfit::detail {

BriefKernel brief(const Kernel& kernel) {
  return {&kernel,      kernel.name, kernel.code_bytes, kernel.unit,
          kernel.entry, 0,           kernel.placeholder};
}

Kernel BriefKernel::whole(const std::string& file) const {
  Kernel kernel = *like;
  kernel.name = name;
  kernel.file = file;
  kernel.code_bytes = code_bytes;
  kernel.unit = unit;
  kernel.entry = entry;
  kernel.placeholder = placeholder;
  return kernel;
}

void number_names(std::span<BriefKernel> kernels) {
  TextNumbering names;
  for (BriefKernel& kernel : kernels) {
    kernel.number = names.number(kernel.name);
  }
}

std::uint32_t KernelPool::number_of(std::string_view name) {
  const auto keep = [&] {
    auto* const kept = static_cast<char*>(text_.allocate(name.size() + 1, 1));
    names_.emplace_back(kept, name.copy(kept, name.size()));
  };
  return name_numbers_.number(
      std::hash<std::string_view>()(name), [&](std::uint32_t at) { return names_[at] == name; },
      keep);
}

std::vector<BriefKernel> KernelPool::share(std::vector<Kernel>& read) {
  std::vector<Kernel> taken = std::exchange(read, {});
  std::vector<BriefKernel> briefs;
  briefs.reserve(taken.size());
  const std::scoped_lock lock(mutex_);
  for (Kernel& kernel : taken) {
    const std::uint32_t number = number_of(kernel.name);
    BriefKernel& one =
        briefs.emplace_back(BriefKernel{.name = names_[number],
                                        .code_bytes = std::exchange(kernel.code_bytes, {}),
                                        .entry = std::exchange(kernel.entry, 0),
                                        .number = number});
    kernel.name.clear();
    kernel.file.clear();
    one.like = &shared_[figures_.number(
        hash_of(kernel), [&](std::uint32_t at) { return shared_[at] == kernel; },
        [&] { shared_.push_back(kernel); })];
  }
  return briefs;
}

void KernelPool::list(BriefKernel kernel, bool is_shared) {
  constexpr std::uint32_t none = UINT32_MAX;
  const std::uint32_t first = is_shared ? kernel.number : number_of(kernel.name);
  final_numbers_.resize(names_.size(), none);
  std::uint32_t& number = final_numbers_[first];
  kernel.number = number = number == none ? listed_names_++ : number;
  kernels.push_back(kernel);
}

} // namespace warpfit::detail
