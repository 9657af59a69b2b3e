#include "plan/caveats.hpp"

namespace warpfit::detail {
namespace {

constexpr auto caveat_kinds = std::to_array<CaveatKind>({
    {"cooperative_not_checked", "cooperative grid not checked", true},
    {"clusters_upper_bound", "may not launch: cluster limit is an upper bound"},
    {"static_shared_over_limit", "too much static shared memory to compile"},
    {"debug_build", "debug build"},
    {"register_pool_exceeded", "would hang in setmaxnreg"},
    {"register_pool_tight", "tight setmaxnreg pool"},
    {"sharing_upper_bound", "may share: an upper bound"},
    {"cannot_share", "cannot share"},
    {"large_stack", "may run out of memory for stacks"},
    {"launch_for_another_gpu", "launch is for another GPU"},
});

} // namespace

const CaveatKind& kind_of(const Caveat& caveat) {
  const auto found = std::ranges::find(caveat_kinds, caveat.code, &CaveatKind::code);
  return caveat_kinds.at(static_cast<std::size_t>(found - caveat_kinds.begin()));
}

bool is_beside(const Plan& plan) {
  return std::ranges::any_of(plan.caveats, [](const Caveat& caveat) {
    return caveat.code == "sharing_upper_bound" || caveat.code == "cannot_share";
  });
}

void UncheckedTally::add(const Plan& plan) {
  for (const Caveat& caveat : plan.caveats) {
    if (const CaveatKind& kind = kind_of(caveat); kind.unchecked) {
      codes_by_message_.try_emplace(caveat.message, kind.code);
    }
  }
}

std::vector<Diagnostic> UncheckedTally::diagnostics(Severity severity) const {
  std::vector<Diagnostic> all;
  all.reserve(codes_by_message_.size());
  for (const auto& [message, code] : codes_by_message_) {
    all.push_back({severity, std::string(code), "", message});
  }
  return all;
}

} // namespace warpfit::detail
