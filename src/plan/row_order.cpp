// The orders that `--sort` names.
#include "plan/planner.hpp"

#include "support/parallel.hpp"

#include <numeric>

namespace warpfit::detail {
namespace {

/// The first kind is for a value that is unknown.
using SortValue = std::variant<std::monostate, double, std::string>;

struct SortKey {
  std::string_view name;
  std::string_view short_name;
  bool descending; ///< The direction that puts the worst first.
  std::function<SortValue(const Kernel&, const Plan&)> value;
};

SortValue sorted_as(const std::optional<Count>& number) {
  return number ? SortValue(static_cast<double>(*number)) : SortValue();
}

template <auto Member>
SortValue of_occupancy(const Kernel& /*kernel*/, const Plan& plan) {
  return plan.occupancy ? SortValue(1.0 * std::invoke(Member, *plan.occupancy)) : SortValue();
}

SortValue of_field(const KernelField& field, const Kernel& kernel) {
  if (field.meaning.rank != nullptr) {
    return sorted_as(field.meaning.rank(kernel));
  }
  const SavedValue value = field.get(kernel);
  return std::holds_alternative<Count>(value) ? sorted_as(std::get<Count>(value)) : SortValue();
}

std::vector<SortKey> make_sort_keys() {
  std::vector<SortKey> keys{
      {"occupancy", "", false, of_occupancy<&Occupancy::fraction>},
      {"blocks_per_sm", "blocks", false, of_occupancy<&Occupancy::blocks_per_sm>},
      {"warps_per_sm", "warps", false, of_occupancy<&Occupancy::warps_per_sm>},
      {"code_bytes", "code", true, [](auto& k, auto&) { return sorted_as(k.code_bytes); }},
      {"block_size", "block", true, [](auto&, auto& plan) { return sorted_as(plan.block_size); }},
      {"name", "", false, [](auto& k, auto&) { return k.name; }},
      {"demangled", "kernel", false, [](auto& k, auto&) { return demangle(k.name); }},
      {"arch", "", false, [](auto& k, auto&) { return k.arch; }},
      {"file", "", false, [](auto& k, auto&) { return k.file; }},
  };
  for (const KernelField& field : resource_fields()) {
    if (!field.meaning.sort_name.empty()) {
      keys.push_back({field.name, field.meaning.sort_name, true,
                      [&field](auto& k, auto&) { return of_field(field, k); }});
    }
  }
  return keys;
}

/// The key that `text` names, in the direction that it asks for.
SortKey parse_key(std::string_view text) {
  std::string name = lower_case(text.substr(0, text.find(':')));
  const std::string direction = lower_case(text.substr(name.size()));
  std::ranges::replace(name, '-', '_');
  if (!direction.empty() && direction != ":asc" && direction != ":desc") {
    throw Error("--sort: " + in_quotes(direction) + " is not a direction; use :asc or :desc");
  }
  std::vector<std::string> names;
  for (SortKey& key : make_sort_keys()) {
    if (!name.empty() && (name == key.name || name == key.short_name)) {
      key.descending = direction.empty() ? key.descending : direction == ":desc";
      return key;
    }
    names.emplace_back(key.name);
  }
  throw Error("--sort: " + in_quotes(text) + " is not a field to sort on" +
              did_you_mean(name, names));
}

template <class T>
void keep(std::vector<T>& items, const std::vector<std::size_t>& rows, int jobs) {
  if (items.empty()) {
    return;
  }
  std::vector<T> kept;
  make_room(kept, rows.size(), jobs);
  for (const std::size_t row : rows) {
    kept.push_back(std::move(items[row]));
  }
  items = std::move(kept);
}

} // namespace

void check_sort_key(std::string_view key) { parse_key(key); }

std::vector<std::size_t> sorted_rows(const Report& report, std::string_view key) {
  const SortKey by = parse_key(key);
  std::vector<std::size_t> rows(report.kernels.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::vector<SortValue> values(rows.size());
  std::ranges::transform(report.kernels, report.plans, values.begin(),
                         [&](auto& kernel, auto& plan) { return by.value(kernel, *plan); });
  std::ranges::stable_sort(rows, [&](std::size_t first, std::size_t second) {
    if (values[first].index() != values[second].index()) {
      return values[first].index() != 0;
    }
    const SortValue& a = values[by.descending ? second : first];
    const SortValue& b = values[by.descending ? first : second];
    return by.name == "arch" ? arch_less(std::get<std::string>(a), std::get<std::string>(b))
                             : a < b;
  });
  return rows;
}

std::vector<std::size_t> rows_for_people(const Report& report) {
  std::vector<std::size_t> rows(report.kernels.size());
  std::iota(rows.begin(), rows.end(), 0);
  if (report.options.sort.empty()) {
    std::vector<std::tuple<double, Count, Count>> keys;
    for (const std::size_t row : rows) {
      const Kernel& kernel = report.kernels[row];
      const std::optional<Occupancy>& occupancy = report.plans[row]->occupancy;
      keys.emplace_back(occupancy ? occupancy->fraction() : 2, -least_spilled(kernel),
                        -kernel.stack_bytes.value_or(0));
    }
    std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return keys[row]; });
  }
  return rows;
}

void keep_rows(Report& report, const std::vector<std::size_t>& rows) {
  keep(report.kernels, rows, report.options.scan.jobs);
  keep(report.plans, rows, report.options.scan.jobs);
  keep(report.gpu_of, rows, report.options.scan.jobs);
  keep(report.launch_of, rows, report.options.scan.jobs);
}

} // namespace warpfit::detail
