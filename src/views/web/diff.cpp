// A diff's data for the HTML page. A row is its name, its file, the views after and before (null
// on the side that lacks the kernel), and what changed.
#include "views/web/web.hpp"

namespace warpfit::detail {
namespace {

/// Equal for kernels whose explanations are equal.
std::string view_key(const PlannedKernel& side) {
  JsonWriter key;
  key.members(resource_fields(), side.kernel);
  key.members(plan_fields(), side.plan);
  key.value(side.gpu);
  key.value(side.launch.block);
  key.value(side.launch.dynamic_shared);
  key.value(side.launch.dynamic_shared_per_thread);
  key.value(side.launch.cluster);
  return std::move(key.buffer());
}

std::string before_and_after(Count before, Count after) {
  return before == after ? grouped(after) : grouped(before) + " → " + grouped(after);
}

Table sizes_table(const Change& change) {
  const Vocabulary words = words_for(change.after.plan);
  const std::string per_sm = "s per " + std::string(words.sm);
  Table table{{{"threads", Content::number},
               {std::string(words.block) + per_sm, Content::number},
               {std::string(words.warp) + per_sm, Content::number}},
              {}};
  for (const auto& [before, after] : change.sizes) {
    table.rows.push_back({before_and_after(before.block_size, after.block_size),
                          before_and_after(before.blocks_per_sm, after.blocks_per_sm),
                          before_and_after(before.warps_per_sm, after.warps_per_sm)});
  }
  return table;
}

Table counts_table(const DiffCounts& counts) {
  Table table{{}, {{}}};
  for (const auto& [title, count] : diff_counts) {
    table.columns.push_back({title, Content::number});
    table.rows.front().emplace_back(grouped(static_cast<Count>(counts.*count)));
  }
  return table;
}

std::size_t add_change(const DiffRow& row, PageData& data) {
  const std::size_t sizes = data.add_value([&](ValueWriter& out) {
    write_table(row.change != nullptr ? sizes_table(*row.change) : Table{}, out);
  });
  return data.add_value([&](ValueWriter& out) {
    out.object([&] {
      out.member("effect", row.effect);
      out.member("message", row.change != nullptr ? terminal_text(row.change->message) : "");
      out.member("sizes", sizes);
    });
  });
}

void write_diff_data(const Diff& diff, JsonWriter& json) {
  json.member("diff", true);
  json.member("title", terminal_text(diff.before_name + " → " + diff.after_name));
  write_status(diff.complete, diff.diagnostics, json);
  json.key("summary");
  write_table(counts_table(diff.counts), json);

  PageData data(diff.options.scan.jobs);
  std::unordered_map<std::string, std::size_t> views;
  const auto view_of = [&](const PlannedKernel* side) -> std::optional<std::size_t> {
    if (side == nullptr) {
      return std::nullopt;
    }
    const auto [entry, added] = views.try_emplace(view_key(*side));
    if (added) {
      entry->second =
          data.add_view([&diff, side] { return make_view(side->kernel, explain(diff, *side)); });
    }
    return entry->second;
  };
  json.list("rows", diff_rows(diff), [&](const DiffRow& row) {
    const Kernel& kernel = row.shown()->kernel;
    json.value(std::vector<std::optional<std::size_t>>{data.add_name(kernel.name),
                                                       data.add_file(kernel), view_of(row.after),
                                                       view_of(row.before), add_change(row, data)});
  });
  data.write_members(json);
}

} // namespace

void write_html(const Diff& diff, const Writer& out) {
  write_html_page([&](JsonWriter& json) { write_diff_data(diff, json); }, out);
}

} // namespace warpfit::detail
