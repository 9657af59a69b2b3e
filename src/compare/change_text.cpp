// A comparison in words: its cause, then its effect.
#include "compare/change.hpp"

namespace warpfit::detail {
namespace {

/// Of several sizes that show the same thing, the one that is shown first.
constexpr Count usual_size = 256;

std::string from_to(Count before, Count after) { return grouped(before) + " → " + grouped(after); }

/// "4 → 3 blocks at 256 threads".
std::string movement(const SizeComparison& size, const Change& change) {
  const auto& [was, now] = size;
  const std::string occupancy = percent(was.occupancy) + " → " + percent(now.occupancy);
  if (was.block_size != now.block_size) {
    return fmt::format("{} occupancy at {} threads", occupancy,
                       from_to(was.block_size, now.block_size));
  }
  // Blocks tell the story only while the waves and the unit that they fill stay the same.
  const bool same_unit =
      change.before.plan.wgp_mode == change.after.plan.wgp_mode &&
      Count{was.warps_per_sm} * now.blocks_per_sm == Count{now.warps_per_sm} * was.blocks_per_sm;
  const std::string amount =
      same_unit ? fmt::format("{} {}s", from_to(was.blocks_per_sm, now.blocks_per_sm),
                              words_for(change.after.plan).block)
                : occupancy + " occupancy";
  return fmt::format("{} at {} threads", amount, grouped(now.block_size));
}

std::string moved_text(const Change& change, const SizeComparison& headline) {
  std::vector<std::string> fewer;
  std::vector<std::string> none;
  std::vector<std::string> more;
  for (const SizeComparison& size : change.sizes) {
    if (const double lost = share_lost(size); &size != &headline && lost != 0) {
      std::vector<std::string>& losses = lost < 1 ? fewer : none;
      (lost < 0 ? more : losses).push_back(grouped(size.after.block_size));
    }
  }
  const std::string gains = share_lost(headline) > 0 ? ", but more at " : ", more too at ";
  return movement(headline, change) + (fewer.empty() ? "" : ", fewer too at " + listed(fewer)) +
         (none.empty() ? "" : ", and none fit at " + listed(none, "or")) +
         (more.empty() ? "" : gains + listed(more));
}

std::string unmoved_text(const Change& change) {
  if (!change.before.plan.occupancy || !change.after.plan.occupancy) {
    const bool counted = change.before.kernel.registers && change.after.kernel.registers;
    return counted ? "occupancy is unknown for this architecture"
                   : "occupancy is unknown without a register count";
  }
  if (change.after.plan.launchable() == false && change.before.plan.launchable() == false) {
    return "still cannot launch";
  }
  const Count first = change.sizes.front().before.block_size;
  const Count last = change.sizes.back().after.block_size;
  if (first == last) {
    return "same occupancy at " + grouped(first) + " threads";
  }
  return fmt::format("same occupancy at {} {} {} threads", grouped(first),
                     change.sizes.size() > 1 ? "to" : "→", grouped(last));
}

template <class Wanted>
std::string messages(const std::vector<FieldChange>& fields, Wanted wanted) {
  std::vector<std::string> parts;
  for (const FieldChange& field : fields) {
    if (std::invoke(wanted, field)) {
      parts.push_back(field.difference.message);
    }
  }
  return join(parts, ", ");
}

} // namespace

double share_lost(const SizeComparison& size) {
  const double larger = std::max(size.before.occupancy, size.after.occupancy);
  return larger > 0 ? (size.before.occupancy - size.after.occupancy) / larger : 0;
}

// A loss comes before a gain. A size that still fits comes before one that does not, since warpfit
// may have chosen it.
const SizeComparison* headline_of(const Change& change) {
  const auto rank = [](const SizeComparison& size) {
    const double loss = share_lost(size);
    return std::tuple(loss > 0, loss < 0,
                      size.before.blocks_per_sm > 0 && size.after.blocks_per_sm > 0,
                      size.after.block_size == usual_size, std::abs(loss), size.after.block_size);
  };
  return change.sizes.empty() ? nullptr : &*std::ranges::max_element(change.sizes, {}, rank);
}

void describe(std::vector<FieldChange>& fields, const Problem* problem, const Row& older,
              Change& change) {
  const SizeComparison* headline = headline_of(change);
  const double loss = headline != nullptr ? share_lost(*headline) : 0;
  if (problem != nullptr) {
    change.message = "can no longer launch, as " + problem->clause;
  } else if (loss != 0) {
    change.message = moved_text(change, *headline);
  } else {
    change.message = unmoved_text(change);
    // The occupancy stayed, so the flaws that grew come first.
    std::ranges::for_each(fields, [](FieldChange& field) { field.is_cause = field.growth > 0; });
  }
  std::string cause = messages(fields, &FieldChange::is_cause);
  std::string rest = messages(fields, std::not_fn(&FieldChange::is_cause));
  if (cause.empty()) {
    cause.swap(rest);
  }
  change.message.insert(0, cause.empty() ? "" : cause + ": ");
  if (problem != nullptr || loss > 0) {
    change.regressions.push_back(
        {problem != nullptr ? "cannot_launch" : "warps_lost", change.message});
  }
  change.message += rest.empty() ? "" : "; also " + rest;

  for (const std::string_view flaw : {"architecture_lost", "stack_gained", "spills_gained"}) {
    const std::string grown = messages(fields, [&](const FieldChange& field) {
      return field.meaning->flaw == flaw && field.growth > 0;
    });
    if (!grown.empty()) {
      const std::string lines =
          flaw == "spills_gained"
              ? gaining_lines(*older.kernel, spill_stores_in(older), change.after.kernel)
              : "";
      change.message += lines.empty() ? "" : "; spills " + lines;
      change.regressions.push_back({flaw, with_cause(grown, lines)});
    }
  }
}

} // namespace warpfit::detail
