// This process, the programs that it runs, and what the system does with text.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit::detail::os {

/// The words of this program's command line after its name, from what `main` was given.
std::vector<std::string> command_line(int count, char** words);

/// UTF-16 that starts with its mark, as UTF-8 without one. What is not UTF-16 is passed through, or
/// replaced.
std::string utf8_from_utf16(std::string_view bytes);

/// `text` from the first `part` on, or nothing. Where the system has a search, it is many times as
/// fast as `find`.
std::string_view from_first(std::string_view text, std::string_view part);

/// Empty if it is not set.
std::string environment(const char* name);

/// The cores that this process may run on.
int available_cores();

/// A hint for memory that is about to be filled: in 4 KiB pages, the faults can cost more than
/// the work.
void prefer_huge_pages(std::span<std::byte> memory);

/// Makes an interrupt or a closed pipe remove every `Temporary`, call `last_words` and end the
/// program. `last_words` must be safe in a signal handler.
void handle_interrupts(void (*last_words)());

/// `name` itself if it has a slash, or else the first match on `PATH`; nothing if that is no
/// program. Relative folders on `PATH` are passed over: the current one may be what is being read.
std::optional<std::string> find_program(const std::string& name);

struct Program {
  std::vector<std::string> arguments; ///< Its path first. No shell ever sees them.
  std::string folder;                 ///< Where it runs. Empty for the current one.
  std::string output_path;            ///< Gets both of its outputs. It has no input.
  std::chrono::seconds time_limit;
};

/// Returns the exit status, or nothing if the program was stopped at its time limit. Throws `Error`
/// if it cannot start or is killed. On Linux and Windows it dies with this process.
std::optional<int> run(Program program);

} // namespace warpfit::detail::os
