// A page as GitHub's Markdown. It is made to be posted, so it has no absolute path.
#include "render/page.hpp"

#include "io/files.hpp"
#include "support/escape.hpp"

#include <fmt/core.h>

namespace warpfit::detail {
namespace {

class MarkdownPage final : public Page {
public:
  explicit MarkdownPage(const Writer& out) : out_(&out) {}

  void title(std::string_view text) override { emit("### " + markdown_code(text) + "\n"); }
  void drawing(std::string_view text) override { emit(fmt::format("```text\n{}```\n", text)); }
  void gap() override { in_list_ = false; }

  void fold(const std::string& heading, const std::function<void()>& write) override {
    emit("<details><summary>" + heading + "</summary>\n");
    write();
    emit("</details>\n");
  }

private:
  void put_paragraph(std::string_view text, Style style) override {
    const bool strong = style == Style::strong || style == Style::bad;
    emit(fmt::format("{1}{0}{1}\n", prose(text), strong ? "**" : ""));
  }

  void put_item(const Message& message, Style /*style*/) override {
    const std::string code = message.paste.empty() ? "" : ": " + markdown_code(message.paste);
    emit("- " + prose(message.prose) + code + "\n", true);
  }

  void put_table(const Table& table, std::size_t /*indent*/) override {
    std::string titles = "|";
    std::string rule = "|";
    for (const Column& column : table.columns) {
      titles += " " + markdown_text(column.title) + " |";
      rule += column.kind == Content::number ? "--:|" : "---|";
    }
    emit(titles + "\n" + rule + "\n");
    // Most cells of a long table repeat the one above, and so are escaped already.
    std::vector<std::string> shown(table.columns.size());
    std::string line;
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      line = "|";
      for (std::size_t at = 0; at < shown.size(); ++at) {
        if (const std::string& text = table.rows[row][at].text;
            row == 0 || text != table.rows[row - 1][at].text) {
          shown[at] = " " + cell(text, table.columns[at].kind) + " |";
        }
        line += shown[at];
      }
      (*out_)(line += '\n');
    }
  }

  [[nodiscard]] std::string cell(std::string_view text, Content kind) const {
    if (kind < Content::code) {
      return prose(text);
    }
    return markdown_code(kind == Content::source ? text : without_private_paths(text, root_));
  }

  [[nodiscard]] std::string prose(std::string_view text) const {
    return markdown_text(without_private_paths(text, root_));
  }

  /// An empty line parts each block from the last, unless both are items of one list.
  void emit(std::string_view block, bool is_item = false) {
    const bool goes_on = std::exchange(in_list_, is_item) && is_item;
    (*out_)(std::exchange(started_, true) && !goes_on ? "\n" : "");
    (*out_)(block);
  }

  const Writer* out_;
  std::string root_ = repository_root();
  bool started_ = false;
  bool in_list_ = false;
};

} // namespace

std::unique_ptr<Page> markdown_page(const Writer& out) {
  return std::make_unique<MarkdownPage>(out);
}

} // namespace warpfit::detail
