// How two builds of one kernel differ, figure by figure.
#include "compare/change.hpp"

#include "support/lists.hpp"

namespace warpfit::detail {
namespace {

/// Null if there is none of that name.
const KernelField* field_named(std::string_view name) {
  const auto fields = resource_fields();
  const auto found = std::ranges::find(fields, name, &KernelField::name);
  return found != fields.end() ? &*found : nullptr;
}

/// Whether the field that this one pads is the same on both sides. True if it pads none.
bool pads_the_same(const KernelField& field, const KernelResources& a, const KernelResources& b) {
  const KernelField* padded = field_named(field.meaning.follows);
  return padded == nullptr || padded->get(a) == padded->get(b);
}

std::string value_text(const SavedValue& value) {
  if (const auto* sides = std::get_if<std::vector<Count>>(&value)) {
    return dims_text({sides->at(0), sides->at(1), sides->at(2)});
  }
  if (const auto* text = std::get_if<std::string>(&value)) {
    return *text;
  }
  return std::holds_alternative<Count>(value) ? grouped(std::get<Count>(value)) : "none";
}

/// Empty if there is no change that can be named.
std::optional<FieldChange> change_in(const KernelField& field, const KernelResources& before,
                                     const KernelResources& after) {
  const FieldMeaning& meaning = field.meaning;
  const SavedValue was = field.get(before);
  const SavedValue now = field.get(after);
  const bool known = meaning.empty == Empty::none || was.index() == now.index();
  if (meaning.change.empty() || was == now || !known || !pads_the_same(field, before, after)) {
    return std::nullopt;
  }
  FieldChange change{{field.name}, &meaning};
  if (const bool* on = std::get_if<bool>(&now)) {
    change.difference.message = split(meaning.change, '|').at(*on ? 0 : 1);
    change.growth = *on ? 1 : -1;
  } else {
    change.difference.message =
        words_for(after.vendor).fill(meaning.change, value_text(was) + " → " + value_text(now));
    // Any fixed size is better than a stack that had no bound.
    const auto rank = meaning.rank;
    const bool bounded =
        rank != nullptr && rank(before) == largest_count && rank(after) != largest_count;
    if (!bounded && std::holds_alternative<Count>(was) && std::holds_alternative<Count>(now)) {
      change.growth = std::get<Count>(now) - std::get<Count>(was);
    }
  }
  change.growth = meaning.flaw.empty() ? 0 : change.growth;
  return change;
}

} // namespace

KernelResources completed(KernelResources kernel, const KernelResources& other) {
  for (const KernelField& field : resource_fields()) {
    const SavedValue value = field.get(kernel);
    const bool is_unknown = std::holds_alternative<std::monostate>(value);
    const bool lacks = field.meaning.empty == Empty::borrowed
                           ? is_unknown
                           : field.meaning.empty == Empty::none && kernel.origin == Origin::log &&
                                 (is_unknown || value == SavedValue(false));
    if (lacks && pads_the_same(field, kernel, other)) {
      field.copy(kernel, other);
    }
  }
  return kernel;
}

std::vector<FieldChange> find_field_changes(const KernelResources& before,
                                            const KernelResources& after) {
  std::vector<FieldChange> changes;
  for (const auto fields : {resource_fields(), metadata_fields()}) {
    for (const KernelField& field : fields) {
      if (auto change = change_in(field, before, after)) {
        changes.push_back(std::move(*change));
      }
    }
  }
  // A lower bound is enough to show a rise.
  if (before.spill_bytes && !after.spill_bytes && after.least_spill_bytes > before.spill_bytes) {
    const KernelField& spills = *field_named("spill_bytes");
    const Count least = after.least_spill_bytes.value_or(0);
    const std::string rise = grouped(*before.spill_bytes) + " → at least " + grouped(least);
    changes.push_back({{spills.name, words_for(after.vendor).fill(spills.meaning.change, rise)},
                       &spills.meaning,
                       least - *before.spill_bytes});
  }
  sort_stably(changes, {}, [](const FieldChange& change) { return change.meaning->mention; });
  return changes;
}

} // namespace warpfit::detail
