// Decoding all of a large library would take far too long. So its bytes are only scanned for
// references, which say what functions are worth decoding.
#include "read/launches/program.hpp"

#include "support/lists.hpp"
#include "support/parallel.hpp"

#include <algorithm>
#include <ranges>

namespace warpfit::detail::launches {
namespace {

using machine::Reference;

/// Each function, and each stretch of code between two, as `[first, second)`.
std::vector<std::pair<Address, Address>> stretches_of(const Image& image) {
  std::vector<std::pair<Address, Address>> stretches;
  for (const Section& section : image.sections()) {
    const Address end = section.start + (section.kind == Section::Kind::code ? section.size : 0);
    for (Address at = section.start; at < end; at = stretches.back().second) {
      const auto next = std::ranges::upper_bound(image.functions(), at, {}, &Function::end);
      const Function ahead = next != image.functions().end() ? *next : Function{end, end};
      stretches.emplace_back(at, std::min(end, ahead.start > at ? ahead.start : ahead.end));
    }
  }
  return stretches;
}

/// A handle's address is taken just before the call that fills it in. A wrong guess is harmless,
/// and a missed handle only makes its kernel unknown.
void guess_handles(const Image& image, std::span<const Reference> before_call,
                   std::vector<Address>& handles) {
  const auto near = before_call | std::views::reverse | std::views::take(4);
  const auto last = std::ranges::find_if(near, [&](const Reference& reference) {
    return image.lies_in(reference.target, Section::Kind::variable);
  });
  if (last != near.end()) {
    handles.push_back(last->target);
  }
}

} // namespace

Program::Program(const Image& image, int jobs) : image_(&image) {
  const auto stretches = stretches_of(image);
  std::vector<std::vector<Reference>> kept(batch_count(stretches.size()));
  std::vector<std::vector<Address>> handles(kept.size());
  in_batches(stretches.size(), jobs, [&](std::size_t index) {
    const auto [start, end] = stretches[index];
    Buffer buffer;
    std::vector<Reference> found;
    machine::scan(image.read(start, end - start, buffer), start, image, found);
    std::vector<Reference>& batch = kept[index / batch_size];
    for (Reference reference : found) {
      reference.target = image.referent(reference.target);
      const bool is_inside = image.section_at(reference.target) != nullptr;
      const Role role = image.known_at(reference.target).role;
      if (role == Role::gets_handle) {
        guess_handles(image, batch, handles[index / batch_size]);
      }
      if (is_inside || (role != Role::none && role <= Role::pops)) {
        batch.push_back(reference);
      }
    }
  });
  for (std::size_t batch = 0; batch < kept.size(); ++batch) {
    std::ranges::copy(std::exchange(kept[batch], {}), std::back_inserter(references_));
    std::ranges::copy(handles[batch], std::back_inserter(handles_));
  }
  std::ranges::sort(references_, {}, &Reference::target);
}

std::span<const Reference> Program::references_to(Address start, Address end) const {
  return {std::ranges::lower_bound(references_, start, {}, &Reference::target),
          std::ranges::lower_bound(references_, std::max(start, end), {}, &Reference::target)};
}

std::vector<const Function*> Program::referrers(Address address) const {
  std::vector<const Function*> functions;
  for (const Reference& reference : references_to(address, address + 1)) {
    functions.push_back(image_->function_at(reference.source));
  }
  sort_distinct(functions);
  return functions;
}

std::vector<const Function*> Program::callers(Role role) const {
  std::vector<const Function*> functions;
  for (const auto& [address, known] : image_->known()) {
    if (known.role == role) {
      std::ranges::copy(referrers(address), std::back_inserter(functions));
    }
  }
  sort_distinct(functions);
  std::erase(functions, nullptr);
  return functions;
}

void Program::watch_kernels(std::span<const Address> kernels) {
  for (const Address kernel : kernels) {
    watched_[kernel] = Watch::kernel;
    // HIP registers a word of data, which points to the function.
    if (const auto word = image_->pointers().find(kernel); word != image_->pointers().end()) {
      watched_[word->second] = Watch::kernel;
    }
  }
  for (const Address handle : handles_) {
    watched_.emplace(handle, Watch::handle);
  }
  watch_stubs();
  for (const auto& [place, target] : image_->pointers()) {
    if (watch_at(target) != Watch::none && watch_at(place) != Watch::kernel) {
      held_.insert(target);
    }
  }
  if (!std::ranges::all_of(kernels, [&](Address at) { return image_->function_at(at); })) {
    find_held_in_tables();
  }
}

// A stub pops a configuration that it did not push. For a template, nvcc calls it through one more
// function. A function that is wrongly taken for a stub, or is missed, only makes launches unknown.
void Program::watch_stubs() {
  const std::vector<const Function*> pushing = callers(Role::pushes);
  const auto watch = [&](const Function* function) {
    return function != nullptr && !function->is_part &&
           !std::ranges::binary_search(pushing, function) &&
           watched_.emplace(function->start, Watch::stub).second;
  };
  std::vector<const Function*> popping = callers(Role::pops);
  std::erase_if(popping, std::not_fn(watch));
  for (const Function* stub : popping) {
    std::ranges::for_each(referrers(stub->start), watch);
  }
}

// Clang can turn a `switch` that picks a registered word into a table of distances from the table.
void Program::find_held_in_tables() {
  Buffer buffer;
  Allowance allowance{(4 * references_.size()) + 4096};
  Address last = 0;
  for (const Reference& reference : references_) {
    const Address table = reference.target;
    if (std::exchange(last, table) == table || table % 4 != 0 ||
        !image_->lies_in(table, Section::Kind::constant)) {
      continue;
    }
    for (Address at = table;; at += 4) {
      allowance.spend(1);
      const Bytes entry = image_->read(at, 4, buffer);
      if (entry.size() < 4 || !image_->lies_in(table + entry.u32(0), Section::Kind::pointers)) {
        break;
      }
      held_.insert(table + entry.u32(0));
    }
  }
}

Watch Program::watch_at(std::uint64_t address) const {
  const auto found = address != 0 ? watched_.find(address) : watched_.end();
  return found != watched_.end() ? found->second : Watch::none;
}

} // namespace warpfit::detail::launches
