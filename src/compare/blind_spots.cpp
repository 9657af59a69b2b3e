// What a diff or a check has to say about its own reach.
#include "compare/pairing.hpp"

namespace warpfit::detail {
namespace {

void warn_of_new_architectures(const Sides& sides, std::vector<Diagnostic>& diagnostics) {
  std::set<std::string, decltype(&arch_less)> archs(arch_less);
  for (const Row* row : sides.pairing.added) {
    // With a GPU, whatever code it loads is compared.
    if (row->gpu == nullptr) {
      archs.emplace(base_of(row->kernel->arch));
    }
  }
  std::erase_if(archs, [&](std::string_view arch) {
    // A log that names no architecture pairs with a build for one.
    return arch.empty() || arch == base_of(sides.pairing.pairs.front().after->kernel->arch) ||
           std::ranges::any_of(sides.before->rows,
                               [&](const Row& row) { return base_of(row.kernel->arch) == arch; });
  });
  if (!archs.empty()) {
    diagnostics.push_back({Severity::warning, "new_architecture", "",
                           "the older side has no " + listed({archs.begin(), archs.end()}, "or") +
                               " code to compare with"});
  }
}

/// A reason why two builds of a kernel are not alike enough to compare in full.
struct Mismatch {
  const char* code;
  /// `{0}` is the kernels, `{1}` and `{2}` are the toolkits, and `{3}` is the debug side.
  const char* text;
  bool (*holds)(const Kernel& was, const Kernel& now);
};

template <auto Knows>
bool only_one(const Kernel& was, const Kernel& now) {
  return static_cast<bool>(std::invoke(Knows, was)) != static_cast<bool>(std::invoke(Knows, now));
}

bool knows_stack(const Kernel& kernel) { return kernel.stack_bytes || kernel.dynamic_stack; }
bool has_metadata(const Kernel& kernel) { return kernel.metadata != KernelMetadata{}; }

// clang-format off
constexpr auto mismatches = std::to_array<Mismatch>({
  {"not_compared", "only one side gives the shared memory of {0}, so a change there would go unseen",
   only_one<&Kernel::static_shared_bytes>},
  {"not_compared", "only one side gives the barriers of {0}, so a change there would go unseen",
   only_one<&Kernel::barriers>},
  {"not_compared", "only one side gives the stack of {0}, so a change there would go unseen",
   only_one<knows_stack>},
  {"not_compared", "only one side gives the Triton launch of {0}, so a change there would go unseen",
   only_one<has_metadata>},
  {"toolkit_changed", "the toolkit changed from {1} to {2} for {0}, which alone can change the figures",
   [](const Kernel& was, const Kernel& now) {
     return !was.toolkit.empty() && !now.toolkit.empty() && was.toolkit != now.toolkit; }},
  // An input that does not name its toolkit does not show -G either.
  {"debug_build_changed", "only the {3} side is a debug build (-G) of {0}, so the figures are not "
   "alike; compare optimised builds",
   [](const Kernel& was, const Kernel& now) {
     return was.debug_build != now.debug_build && !(was.debug_build ? now : was).toolkit.empty(); }},
});
// clang-format on

void warn_of(const Mismatch& mismatch, const Sides& sides, std::vector<Diagnostic>& diagnostics) {
  RowList rows;
  const Kernel* was = nullptr; // Of the first.
  for (const KernelPair& pair : sides.pairing.pairs) {
    if (mismatch.holds(*pair.before->kernel, *pair.after->kernel)) {
      was = rows.empty() ? pair.before->kernel : was;
      rows.push_back(pair.after);
    }
  }
  if (was != nullptr) {
    warn_about(rows, mismatch.code,
               fmt::format(fmt::runtime(mismatch.text), "{}", was->toolkit,
                           rows.front()->kernel->toolkit, was->debug_build ? "older" : "newer"),
               diagnostics);
  }
}

void warn_of_worst_added(const Pairing& pairing, std::vector<Diagnostic>& diagnostics) {
  PlanCache planner;
  const auto occupancy_of = [&](const Row* row) {
    const auto plan = planner.plan(*row);
    return plan->occupancy ? plan->occupancy->fraction() : 1.0;
  };
  const auto stack_of = [](const Row* row) { return row->kernel->stack_bytes.value_or(0); };
  double lowest = 1;
  Count most_stack = 0;
  for (const KernelPair& pair : pairing.pairs) {
    lowest = std::min(lowest, occupancy_of(pair.after));
    most_stack = std::max(most_stack, stack_of(pair.after));
  }
  const auto warn = [&](const Row* row, const std::string& what) {
    diagnostics.push_back({Severity::warning, "added_worst", "",
                           "the added kernel " + quoted_name(*row->kernel) + " has " + what});
  };
  if (const Row* row = std::ranges::min(pairing.added, {}, occupancy_of);
      occupancy_of(row) < lowest) {
    warn(row, fmt::format("{} occupancy, where no earlier one has under {}",
                          percent(occupancy_of(row)), percent(lowest)));
  }
  if (const Row* row = std::ranges::max(pairing.added, {}, stack_of); stack_of(row) > most_stack) {
    warn(row,
         fmt::format("{} bytes of {}, where no earlier one has over {}", grouped(stack_of(row)),
                     words_for(row->kernel->vendor).stack, grouped(most_stack)));
  }
}

} // namespace

std::size_t count_kernels(RowList rows) {
  std::ranges::transform(rows, rows.begin(), [](const Row* row) { return row - row->place; });
  sort_distinct(rows);
  if (std::ranges::adjacent_find(rows, std::not_equal_to(), &Row::gpu) == rows.end()) {
    return rows.size();
  }
  KernelCounter counter;
  for (const Row* row : rows) {
    counter.add(*row->kernel, row->gpu != nullptr ? row->gpu->name : std::string_view());
  }
  return counter.total;
}

void warn_about(const RowList& rows, const char* code, std::string_view sentence,
                std::vector<Diagnostic>& diagnostics) {
  if (!rows.empty()) {
    diagnostics.push_back(
        {Severity::warning, code, "",
         replace_all(sentence, "{}", some_kernels(count_kernels(rows), *rows.front()->kernel))});
  }
}

std::vector<Diagnostic> blind_spots(const Sides& sides) {
  std::vector<Diagnostic> diagnostics;
  const bool has_grown = !sides.pairing.added.empty() && !sides.pairing.pairs.empty();
  if (has_grown) {
    warn_of_new_architectures(sides, diagnostics);
  }
  for (const Mismatch& mismatch : mismatches) {
    warn_of(mismatch, sides, diagnostics);
  }
  if (has_grown) {
    warn_of_worst_added(sides.pairing, diagnostics);
  }
  return diagnostics;
}

} // namespace warpfit::detail
