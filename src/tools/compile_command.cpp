// `compile_commands.json` follows Clang's "JSON Compilation Database Format Specification": a list
// of objects with `directory`, `file`, and either `arguments` or a `command` quoted as for a shell.
#include "tools/compiler.hpp"

#include "io/json.hpp"

namespace warpfit::detail {
namespace {

/// Throws `Error` for text of another kind.
std::optional<CompileCommand> first_command(std::string_view text, const std::string& home,
                                            const std::string& source) {
  std::optional<CompileCommand> found;
  const auto add = [&](JsonRow entry) {
    const std::vector<JsonValue>& arguments = entry[3].items;
    if (entry[0].kind != JsonValue::Kind::text || entry[1].text.empty() ||
        (entry[2].text.empty() && arguments.empty())) {
      throw Error("an entry lacks its directory, its file or its command");
    }
    const std::string folder = os::path_in(home, entry[0].text);
    const bool is_for_source = is_same_file(folder, entry[1].text, source);
    if (is_for_source && found) {
      ++found->others;
    } else if (is_for_source) {
      found = {folder, shell_words(arguments.empty() ? entry[2].text : "")};
      std::ranges::transform(arguments, std::back_inserter(found->words), &JsonValue::text);
    }
  };
  if (!trim(text).starts_with('[')) {
    throw Error("it does not start with [");
  }
  read_json(text, {"*", {"directory", "file", "command", "arguments"}, add});
  return found;
}

/// Whether a backslash escapes `next`. Where it separates folders, it escapes only a quote.
bool is_escaped(char next, char quote) {
  if (os::with_slashes("\\") == "/") {
    return next == '"';
  }
  return quote == 0 || (quote == '"' && std::string_view("\"\\$`").find(next) < 4);
}

} // namespace

bool is_same_file(const std::string& folder, const std::string& path, const std::string& other) {
  const os::FileStatus first = os::status_of(os::path_in(folder, path));
  const os::FileStatus second = os::status_of(other);
  return !first.error && !second.error && first.id == second.id;
}

CompileCommand find_compile_command(const std::string& database, const std::string& source) {
  const std::string path = os::status_of(database).is_folder()
                               ? os::path_in(database, "compile_commands.json")
                               : database;
  if (!os::status_of(path).is_regular()) {
    throw Error("-p: there is no file " + path +
                "; CMake writes one with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
  }
  const std::string text = read_text_file(path, limits::compile_commands_bytes);
  std::optional<CompileCommand> found;
  try {
    found = first_command(text, os::folder_of(os::absolute_path(path)), source);
  } catch (const Error& error) {
    throw Error("-p: " + path + " is not a list of compile commands: " + error.what());
  }
  if (!found) {
    throw Error("-p: " + path + " has no command for " + source +
                "; name a file that the build compiles, or give flags after --");
  }
  return *found;
}

std::vector<std::string> shell_words(std::string_view line) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (quote == 0 && (c == ' ' || c == '\t' || c == '\n' || c == '\r')) {
      in_word = false;
      continue;
    }
    std::string& word = std::exchange(in_word, true) ? words.back() : words.emplace_back();
    if (c == '\\' && at + 1 < line.size() && is_escaped(line[at + 1], quote)) {
      word += line[++at];
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else {
      word += c;
    }
  }
  return words;
}

std::vector<std::string> with_response_files(std::vector<std::string> words,
                                             const std::string& folder) {
  for (std::size_t at = 0, files = 0; at < words.size();) {
    const std::string& word = words[at];
    const std::string name = word.substr(0, word.find('='));
    const bool is_option = name == "--options-file" || name == "-optf";
    const std::size_t length = is_option && name == word && at + 1 < words.size() ? 2 : 1;
    if (!is_option && !word.starts_with('@')) {
      at += word == "-Xcompiler" || word == "-Xlinker" ? 2 : 1; // Their values are another tool's.
      continue;
    }
    const std::string paths =
        length == 2 ? words[at + 1] : word.substr(is_option ? word.find('=') + 1 : 1);
    std::vector<std::string> inside;
    for (const std::string_view path : split(paths, is_option ? ',' : '\0')) {
      if (++files > limits::response_files) {
        throw Error("the response file " + in_quotes(path) +
                    " includes itself, or too many others");
      }
      const std::string file = os::path_in(folder, path);
      std::ranges::move(shell_words(read_text_file(file, limits::source_bytes)),
                        std::back_inserter(inside));
    }
    const auto first = words.begin() + static_cast<std::ptrdiff_t>(at);
    words.insert(words.erase(first, first + static_cast<std::ptrdiff_t>(length)), inside.begin(),
                 inside.end());
  }
  return words;
}

} // namespace warpfit::detail
