#include "read/profile/tables.hpp"

#include "support/limits.hpp"
#include "support/text.hpp"

#ifdef WARPFIT_HAVE_SQLITE

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <cctype>
#include <ctime>

namespace warpfit::detail {
namespace {

constexpr int steps_per_call = 1000;

void check_status(int status) {
  if (status == SQLITE_INTERRUPT || status == SQLITE_TOOBIG || status == SQLITE_AUTH) {
    throw_over_limit("this database asks for far more work than a profile of its size can");
  }
  if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE) {
    throw ReadError("damaged", fmt::format("the database is cut short or damaged ({})",
                                           sqlite3_errstr(status)));
  }
}

/// SQLite reads the missing end of a last page as zeros. The header gives the size of a page at
/// offset 16, and their number at 28, which holds if the counters at 24 and 92 are equal.
void check_length(std::string_view head, std::uint64_t size) {
  const auto number = [&](std::size_t offset, std::size_t length) {
    std::uint64_t value = 0;
    for (const char byte : head.substr(std::min(offset, head.size()), length)) {
      value = (value << 8U) | static_cast<unsigned char>(byte);
    }
    return value;
  };
  const std::uint64_t page = number(16, 2) > 1 ? number(16, 2) : 64 * limits::kib;
  if (size % page != 0 || (number(24, 4) == number(92, 4) && size < page * number(28, 4))) {
    throw ReadError("truncated", "the database is cut short; copy or export it again");
  }
}

int refuse_recursion(void* /*user*/, int action, const char* /*first*/, const char* /*second*/,
                     const char* /*database*/, const char* /*view*/) {
  return action == SQLITE_RECURSIVE ? SQLITE_DENY : SQLITE_OK;
}

/// `immutable` also keeps SQLite from making journal and lock files.
std::string immutable_uri(const std::string& path) {
  std::string uri = "file:";
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    uri += std::isalnum(byte) != 0 ? std::string(1, c) : fmt::format("%{:02x}", byte);
  }
  return uri + "?immutable=1";
}

class SqliteRows final : public Rows {
public:
  /// Empty `sql` gives no rows.
  SqliteRows(sqlite3* database, const std::string& sql) {
    sqlite3_stmt* prepared = nullptr;
    check_status(sqlite3_prepare_v2(database, sql.c_str(), -1, &prepared, nullptr));
    statement_.reset(prepared, sqlite3_finalize);
    for (int column = 0; column < sqlite3_column_count(prepared); ++column) {
      titles.push_back(lower_case(sqlite3_column_name(prepared, column)));
    }
  }

  bool next() override {
    const int status = titles.empty() ? SQLITE_DONE : sqlite3_step(statement_.get());
    check_status(status);
    return status == SQLITE_ROW;
  }

private:
  /// Null unless the cell has that type.
  [[nodiscard]] sqlite3_value* cell(std::size_t column, int type) const {
    sqlite3_value* value = column < titles.size()
                               ? sqlite3_column_value(statement_.get(), static_cast<int>(column))
                               : nullptr;
    return value != nullptr && sqlite3_value_type(value) == type ? value : nullptr;
  }

  [[nodiscard]] std::string_view text_at(std::size_t column) const override {
    sqlite3_value* value = cell(column, SQLITE_TEXT);
    const unsigned char* text = value != nullptr ? sqlite3_value_text(value) : nullptr;
    return text != nullptr ? reinterpret_cast<const char*>(text) : "";
  }

  [[nodiscard]] std::optional<Count> count_at(std::size_t column) const override {
    sqlite3_value* value = cell(column, SQLITE_INTEGER);
    return value != nullptr ? std::optional<Count>(sqlite3_value_int64(value)) : std::nullopt;
  }

  std::shared_ptr<sqlite3_stmt> statement_;
};

class Sqlite final : public Database {
public:
  Sqlite(const std::string& path, std::uint64_t size, TextStream& stream)
      : bytes_(path.empty() ? stream.take_rest() : "") {
    size = path.empty() ? bytes_.size() : size;
    check_length(path.empty() ? bytes_ : stream.held(), size);
    sqlite3* opened = nullptr;
    const int status =
        sqlite3_open_v2(path.empty() ? ":memory:" : immutable_uri(path).c_str(), &opened,
                        SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
    handle_.reset(opened, sqlite3_close);
    check_status(status);
    steps_left_ = limits::database_steps_per_byte * (size + (64 * limits::kib));
    seconds_left_ =
        limits::database_seconds_per_mib * (static_cast<double>(size) / limits::mib + 5);
    sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, static_cast<int>(limits::mib));
    sqlite3_set_authorizer(opened, refuse_recursion, nullptr);
    sqlite3_progress_handler(opened, steps_per_call, is_spent, this);
    if (path.empty()) {
      // These two bytes ask for a write-ahead log, which memory cannot have.
      constexpr std::size_t versions = 18;
      if (size > versions + 2) {
        bytes_.replace(versions, 2, "\1\1");
      }
      check_status(
          sqlite3_deserialize(opened, "main", reinterpret_cast<unsigned char*>(bytes_.data()),
                              std::ssize(bytes_), std::ssize(bytes_), SQLITE_DESERIALIZE_READONLY));
    }
  }

  [[nodiscard]] std::unique_ptr<Rows>
  rows(const char* table, std::string_view condition,
       std::initializer_list<std::string_view> parts) const override {
    std::vector<std::string> columns;
    for (SqliteRows info(handle_.get(), fmt::format("PRAGMA table_info({})", table));
         info.next();) {
      const bool is_wanted = parts.size() == 0 || contains_any(info.text("name"), parts);
      columns.push_back(is_wanted ? '"' + replace_all(info.text("name"), "\"", "\"\"") + '"'
                                  : "NULL");
    }
    const std::string sql =
        fmt::format("SELECT {} FROM {} WHERE {}", join(columns, ","), table, condition);
    return std::make_unique<SqliteRows>(handle_.get(), columns.empty() ? "" : sql);
  }

private:
  static int is_spent(void* user) {
    auto& self = *static_cast<Sqlite*>(user);
    self.steps_left_ -= std::min<std::uint64_t>(self.steps_left_, steps_per_call);
    const double seconds = static_cast<double>(std::clock() - self.started_) / CLOCKS_PER_SEC;
    return self.steps_left_ == 0 || seconds > self.seconds_left_ ? 1 : 0;
  }

  std::string bytes_; ///< For one that is not a file.
  std::shared_ptr<sqlite3> handle_;
  std::uint64_t steps_left_ = 0;
  double seconds_left_ = 0; ///< One step can be slow, as can what is done with one row.
  std::clock_t started_ = std::clock();
};

} // namespace

std::unique_ptr<Database> open_database(const std::string& path, std::uint64_t size,
                                        TextStream& stream) {
  return std::make_unique<Sqlite>(path, size, stream);
}

} // namespace warpfit::detail

#else

std::unique_ptr<warpfit::detail::Database>
warpfit::detail::open_database(const std::string& /*path*/, std::uint64_t /*size*/,
                               TextStream& /*stream*/) {
  throw ReadError("unsupported", "an SQLite database, which the web page and a build without "
                                 "libsqlite3 cannot read; use the released warpfit command");
}

#endif
