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

/// The first record with some plan. To copy a dictionary is far quicker than to fill one.
class Pattern {
public:
  Pattern(const PlannedRow& row, ValueBuilder& out) {
    out.object([&] {
      out.members(detail::identity_fields(), detail::NamedKernel{row.kernel, {}});
      out.members(detail::resource_fields(), *row.kernel);
      out.members(detail::plan_fields(), *row.plan);
    });
    record_ = out.result();
    for (const auto [key, value] : nb::borrow<nb::dict>(record_)) {
      if (is_container(value)) {
        containers_.emplace_back(key, value);
      }
    }
  }

  [[nodiscard]] nb::object record() const { return record_; }

  [[nodiscard]] nb::object copy() const {
    auto twin = nb::borrow<nb::dict>(record_.type()(record_));
    for (const auto& [key, value] : containers_) {
      twin[key] = own_copy(value);
    }
    return twin;
  }

private:
  nb::object record_;
  std::vector<std::pair<nb::handle, nb::handle>> containers_;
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
  ValueBuilder out;
  std::unordered_map<const Plan*, Pattern> patterns;
  nb::list records;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto pattern = patterns.find(rows[row].plan);
    const nb::object record =
        pattern != patterns.end()
            ? pattern->second.copy()
            : patterns.try_emplace(rows[row].plan, rows[row], out).first->second.record();
    names.fill(record, row);
    own.fill(record, row);
    records.append(record);
  }
  return records;
}

} // namespace warpfit::python
