#include "columns.hpp"

#include "names/pattern.hpp"
#include "support/parallel.hpp"

#include <numeric>
#include <unordered_map>

namespace warpfit::python {
namespace {

/// Some of the fields, with each distinct set of their values once.
struct ColumnGroup {
  struct Column {
    nb::str name;
    nb::list values;
  };

  template <class Fields, class Items, class PartOf>
  void add(const Fields& fields, const Items& items, PartOf part_of) {
    for (const auto& field : fields) {
      const nb::object values = build([&](ValueBuilder& out) {
        out.list(items, [&](const auto& item) { field.write(part_of(item), out); });
      });
      columns.push_back({to_str(field.name), nb::borrow<nb::list>(values)});
    }
  }

  void fill(nb::handle record, std::size_t row) const {
    for (const auto& [name, values] : columns) {
      nb::borrow<nb::dict>(record)[name] = values[places[row]];
    }
  }

  std::vector<std::uint32_t> places; ///< For each row, an index into each column.
  std::vector<Column> columns;
};

ColumnGroup name_columns(std::span<const PlannedRow> rows) {
  detail::DistinctNames names(rows, &PlannedRow::kernel);
  std::vector<std::pair<const Kernel*, std::string>> demangled(names.first.size());
  detail::in_batches(demangled.size(), 0, [&](std::size_t at) {
    const Kernel* kernel = rows[names.first[at]].kernel;
    demangled[at] = {kernel, demangle(kernel->name)};
  });
  ColumnGroup group{std::move(names.of_kernel)};
  group.add(detail::identity_fields().first(detail::name_field_count), demangled,
            [](auto& named) { return detail::NamedKernel{named.first, named.second}; });
  return group;
}

ColumnGroup own_columns(std::span<const PlannedRow> rows) {
  ColumnGroup group{std::vector<std::uint32_t>(rows.size())};
  std::iota(group.places.begin(), group.places.end(), 0);
  group.add(detail::identity_fields().subspan(detail::name_field_count), rows,
            [](auto& row) { return detail::NamedKernel{row.kernel, {}}; });
  return group;
}

/// Kernels share a plan only if their resources are the same.
ColumnGroup plan_columns(std::span<const PlannedRow> rows) {
  ColumnGroup group;
  std::unordered_map<const Plan*, std::uint32_t> places;
  std::vector<PlannedRow> distinct;
  for (const PlannedRow& row : rows) {
    const auto [place, is_new] = places.try_emplace(row.plan, distinct.size());
    if (is_new) {
      distinct.push_back(row);
    }
    group.places.push_back(place->second);
  }
  group.add(detail::resource_fields(), distinct, [](auto& row) -> auto& { return *row.kernel; });
  group.add(detail::plan_fields(), distinct, [](auto& row) -> auto& { return *row.plan; });
  return group;
}

bool is_container(nb::handle value) {
  return nb::isinstance<nb::list>(value) || nb::isinstance<nb::dict>(value);
}

/// The records inside a row hold only numbers and text, so they need no deeper copy.
nb::object own_copy(nb::handle value) {
  if (!nb::isinstance<nb::list>(value)) {
    return nb::isinstance<nb::dict>(value) ? value.type()(value) : nb::borrow(value);
  }
  nb::list copy;
  for (const nb::handle item : nb::borrow<nb::list>(value)) {
    copy.append(own_copy(item));
  }
  return copy;
}

/// New records hold no cycles, but the collector would search them again and again as they grow.
class PausedCollector {
public:
  PausedCollector() = default;
  PausedCollector(const PausedCollector&) = delete;
  PausedCollector(PausedCollector&&) = delete;
  PausedCollector& operator=(const PausedCollector&) = delete;
  PausedCollector& operator=(PausedCollector&&) = delete;
  ~PausedCollector() {
    if (was_enabled_) {
      PyGC_Enable();
    }
  }

private:
  bool was_enabled_ = PyGC_Disable() != 0;
};

} // namespace

nb::list columns_of(std::span<const PlannedRow> rows) {
  const PausedCollector paused;
  nb::list groups;
  for (const ColumnGroup& group : {name_columns(rows), own_columns(rows), plan_columns(rows)}) {
    nb::dict columns;
    for (const auto& [name, values] : group.columns) {
      columns[name] = values;
    }
    groups.append(
        nb::make_tuple(columns, build([&](ValueBuilder& out) { out.value(group.places); })));
  }
  return groups;
}

nb::list records_of(std::span<const PlannedRow> rows) {
  const PausedCollector paused;
  const ColumnGroup names = name_columns(rows);
  const ColumnGroup own = own_columns(rows);
  const ColumnGroup plans = plan_columns(rows);
  const nb::object blank = build_record([](ValueBuilder&) {});
  std::vector<ColumnGroup::Column> containers;
  for (const ColumnGroup* group : {&names, &own, &plans}) {
    for (const ColumnGroup::Column& column : group->columns) {
      blank[column.name] = nb::none();
      if (group == &plans && // NOLINTNEXTLINE(modernize-use-ranges): this list is no range.
          std::any_of(column.values.begin(), column.values.end(), is_container)) {
        containers.push_back(column);
      }
    }
  }

  // To copy a dictionary is far quicker than to fill one, so a row starts from its plan's first.
  nb::list records;
  std::vector<nb::handle> first_of_plan;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::size_t plan = plans.places[row];
    const bool is_first = plan == first_of_plan.size();
    const nb::object record = blank.type()(is_first ? nb::handle(blank) : first_of_plan[plan]);
    if (is_first) {
      plans.fill(record, row);
      first_of_plan.push_back(record);
    } else {
      for (const auto& [name, values] : containers) {
        nb::borrow<nb::dict>(record)[name] = own_copy(values[plan]);
      }
    }
    names.fill(record, row);
    own.fill(record, row);
    records.append(record);
  }
  return records;
}

} // namespace warpfit::python
