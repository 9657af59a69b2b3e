// The gate's verdict on kernels that only the build, or only the baseline, has.
#include "compare/gate.hpp"

#include "support/lists.hpp"

namespace warpfit::detail {
namespace {

/// Rows that went and rows that came, which could be the same kernels.
using Suspects = OldAndNew<const Row*>;

/// By target, and by function where both sides have instances of it. A kernel that is not among the
/// `older` ones may also be any that went for another target.
std::vector<Suspects> suspects_among(const Suspects& all, std::span<const Row> older) {
  const auto key_of = [](const Row* row) {
    return std::pair(std::pair(row->gpu, target_of(*row)),
                     std::string(parse_stored(row->kernel->name).function()));
  };
  std::vector<Suspects> groups;
  std::map<std::pair<const Gpu*, std::string_view>, Suspects> rest;
  for (const auto& [key, group] : all.grouped_by(key_of)) {
    Suspects& into = group.has_both() ? groups.emplace_back() : rest[key.first];
    std::ranges::copy(group.olds, std::back_inserter(into.olds));
    std::ranges::copy(group.news, std::back_inserter(into.news));
  }
  std::set<std::string> known;
  for (auto& [target, group] : rest) {
    if (RowList& added = group.news; group.olds.empty()) {
      for (const Row& row : known.empty() ? older : std::span<const Row>()) {
        known.insert(comparable_name(row.kernel->name));
      }
      std::erase_if(added,
                    [&](auto* row) { return known.contains(comparable_name(row->kernel->name)); });
      std::ranges::copy_if(all.olds, std::back_inserter(group.olds), [&](const Row* row) {
        return !added.empty() && row->kernel->vendor == added.front()->kernel->vendor;
      });
    }
    if (group.has_both()) {
      groups.push_back(std::move(group));
    }
  }
  return groups;
}

/// Kernels went and kernels came, and nothing in their names says which is which. Each side is put
/// in order of weight, and they are compared in that order. If none is then worse, it does not
/// matter which is which.
void judge_possible_renames(const Suspects& all, const Sides& sides, Ledger& ledger) {
  const auto weight = [](const Row* row) {
    const Kernel& k = *row->kernel;
    return std::tuple(k.dynamic_stack, k.stack_bytes, least_spilled(k), k.static_shared_bytes,
                      k.registers);
  };
  std::vector<KernelPair> supposed;
  for (auto& [gone, added] : suspects_among(all, sides.before->rows)) {
    sort_stably(gone, {}, weight);
    sort_stably(added, {}, weight);
    for (std::size_t rank = 0; rank < added.size(); ++rank) {
      supposed.push_back({gone[std::min(rank, gone.size() - 1)], added[rank]});
    }
  }
  require_figures(supposed, ledger);
  std::vector<Diagnostic> unwanted;
  for (const PairChange& found : compare_all(supposed, *sides.options, unwanted)) {
    if (const Change& change = *found.change; change.effect == Effect::regressed) {
      ledger.leave_unchecked(
          *found.after,
          {"possible_rename", "the baseline",
           "it is new, and worse than a kernel that went; if that is intended, accept it with "
           "--update-baseline"},
          fmt::format("if it is {} renamed, it got worse: {}", quoted_name(change.before.kernel),
                      change.regressions.front().message));
    }
  }
}

/// The rows that were added, or else removed, fail where that is asked for and get a note
/// otherwise.
void judge_lone(const RowList& rows, bool added, Ledger& ledger) {
  RowList allowed;
  for (const Row* row : rows) {
    const Controls controls = ledger.controls.of(*row->kernel);
    if (added && controls.fail_on_added == true) {
      ledger.fail(about_row("kernel_added", "added: the baseline does not have it", *row));
    } else if (!added && controls.fail_on_removed == true) {
      ledger.fail(about_row("kernel_removed", "removed: only the baseline has it", *row));
    } else {
      allowed.push_back(row);
    }
  }
  if (!allowed.empty()) {
    ledger.result.diagnostics.push_back(
        {Severity::note, added ? "added" : "removed", ledger.result.baseline_name,
         (added ? "not in the baseline, so held only to budgets: " : "no longer in the build: ") +
             some_kernels(count_kernels(allowed), *allowed.front()->kernel)});
  }
}

/// One violation speaks for all, since they go together when a flag is dropped.
void judge_lost(const std::string& target, const RowList& rows, Ledger& ledger) {
  const std::string message = "the build no longer has code for " + target;
  RowList failing;
  for (const Row* row : rows) {
    if (ledger.controls.of(*row->kernel).waiver) {
      ledger.fail(about_row("architecture_lost", message, *row));
    } else {
      failing.push_back(row);
      ledger.include_in_failure(*row);
    }
  }
  if (!failing.empty()) {
    const Count others = std::ssize(failing) - 1;
    const std::string which = others > 0 ? "and " + counted(others, "other kernel") : "kernel";
    ledger.fail(about_row("architecture_lost", message + " in this " + which, *failing.front()));
  }
}

} // namespace

void judge_unpaired(const Sides& sides, Ledger& ledger) {
  const ReportOptions& options = *sides.options;
  Check& result = ledger.result;
  // Kernels that the filter leaves out count too.
  if (sides.pairing.pairs.empty() &&
      pair_kernels(sides.before->left_out, sides.after->left_out, options.scan.jobs)
          .pairs.empty()) {
    result.diagnostics.push_back(
        {Severity::error, "nothing_in_common", result.baseline_name,
         "the baseline has none of this build's kernels; if it is for another architecture, update "
         "it or name a GPU that runs both with --gpu"});
    return;
  }
  const Departures left = find_departures(sides);
  for (const auto& [target, rows] : left.lost_target) {
    judge_lost(target, rows, ledger);
  }
  const RowList added = without_further(sides.pairing.added, options);
  result.added = added.size();
  result.removed = without_further(sides.pairing.removed, options).size();
  if (const Suspects suspects{left.gone, added}; suspects.has_both()) {
    judge_possible_renames(suspects, sides, ledger);
  }
  judge_lone(added, true, ledger);
  judge_lone(left.gone, false, ledger);
  add_diagnostics(result.diagnostics, blind_spots(sides));
}

} // namespace warpfit::detail
