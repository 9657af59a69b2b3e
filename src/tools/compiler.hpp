// Compiling a CUDA or HIP source file as its build does, but under other launch bounds.
#pragma once

#include "tools/ptxas.hpp"

#include <warpfit/sweep.hpp>

namespace warpfit::detail {

/// How a build compiles one file, from the `compile_commands.json` that CMake, Meson or Bear wrote.
struct CompileCommand {
  std::string folder;             ///< Where it runs. Empty for the current one.
  std::vector<std::string> words; ///< The compiler first.
  int others = 0;                 ///< Further commands for the same file.
};

/// The first command for `source`. `database` is the file or its folder. Throws `Error` if it
/// cannot be read or has none.
CompileCommand find_compile_command(const std::string& database, const std::string& source);

/// Only quotes and backslashes count: nothing is expanded or run.
std::vector<std::string> shell_words(std::string_view line);

/// Replaces each `@FILE` and `--options-file FILE` by its words. Paths are taken from `folder`.
std::vector<std::string> with_response_files(std::vector<std::string> words,
                                             const std::string& folder);

/// Whether `path`, taken from `folder`, is the file `other`.
bool is_same_file(const std::string& folder, const std::string& path, const std::string& other);

struct CompileTarget {
  std::string flag;   ///< Empty for nvcc's default.
  std::string arch;   ///< Empty where nvcc decides.
  bool binary = true; ///< Otherwise the build holds only PTX for it.

  bool operator==(const CompileTarget&) const = default;
};

class Compiler {
public:
  /// Finds the compiler and the flags, and adds to `notes` what it had to choose. Throws `Error` if
  /// it cannot.
  Compiler(const std::string& source, const SweepOptions& options, std::vector<Diagnostic>& notes);

  [[nodiscard]] const std::string& program() const { return program_; }
  /// Each architecture that the flags name, once.
  [[nodiscard]] std::vector<CompileTarget> own_targets() const;
  /// The build's code that `gpu` would load, or else its own architecture, with a note.
  [[nodiscard]] CompileTarget target_for(const Gpu& gpu, std::vector<Diagnostic>& notes) const;

  /// `attribute`, unless empty, replaces the bounds of every kernel. Those not in `kernels` may be
  /// left out. Throws `Error` with what the compiler said. May be called from several threads.
  [[nodiscard]] std::vector<Kernel> compile(const CompileTarget& target,
                                            const std::string& attribute,
                                            const std::vector<std::string>& kernels,
                                            bool with_host_code = false) const;

private:
  std::vector<std::string> unwrap(std::vector<std::string> words);
  void add_flags(const std::vector<std::string>& words);
  void add_flag(const std::vector<std::string>& words, std::size_t& at);
  void add_targets(std::string_view architecture, std::string_view codes);

  std::string program_;
  std::string source_; ///< Absolute.
  std::string folder_;
  std::vector<std::string> flags_;
  std::vector<CompileTarget> targets_;
  bool is_clang_ = false; ///< Or hipcc, which takes the same flags.
  bool link_time_optimised_ = false;
};

} // namespace warpfit::detail
