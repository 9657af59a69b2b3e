#include "read/after/pool.hpp"

#include "core/kernel_fields.hpp"

#include <unordered_map>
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
  std::unordered_map<std::string_view, std::uint32_t> numbers(kernels.size() / 4);
  for (BriefKernel& kernel : kernels) {
    kernel.number = numbers.try_emplace(kernel.name, numbers.size()).first->second;
  }
}

std::size_t KernelPool::Hash::operator()(const Kernel& kernel) const { return hash_of(kernel); }

std::vector<BriefKernel> KernelPool::share(std::vector<Kernel>& read) {
  std::vector<Kernel> taken = std::exchange(read, {});
  std::vector<BriefKernel> briefs;
  briefs.reserve(taken.size());
  const std::scoped_lock lock(mutex_);
  for (Kernel& kernel : taken) {
    BriefKernel& one = briefs.emplace_back(
        BriefKernel{.name = *names_.insert(std::exchange(kernel.name, {})).first,
                    .code_bytes = std::exchange(kernel.code_bytes, {}),
                    .entry = std::exchange(kernel.entry, 0)});
    kernel.file.clear();
    one.like = &*shared_.insert(kernel).first;
  }
  return briefs;
}

} // namespace warpfit::detail
