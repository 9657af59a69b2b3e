// The one table of options. The command line, Python, the web page and a config's rules all set
// them through it, as text, so one name means one thing and fails with one message.

#pragma once

#include <warpfit/check.hpp>
#include <warpfit/fits.hpp>
#include <warpfit/sweep.hpp>

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

namespace warpfit::detail {

/// The options that only a front end acts on: the library takes GPUs, a config and inputs.
struct FrontEndOptions {
  std::string gpus;
  std::string config;
  bool no_config = false;
  std::string baseline;
  bool update_baseline = false;
  bool toml = false;
  bool all = false;
  std::string launches; ///< Paths, one to a line.
  std::string code;     ///< Likewise.
};

/// How a row reaches its member of `Owner`.
template <class Owner>
struct Access {
  void (*set)(Owner&, std::string_view text);
  /// The value as a number: 1 for a switch or a text, the least side of a shape. Empty if not
  /// given.
  std::optional<double> (*amount)(const Owner&);
};

/// One of each struct that holds options.
template <class... Owners>
class OptionStructs {
public:
  using AnyAccess = std::variant<Access<Owners>...>;

  template <class Owner>
  [[nodiscard]] Owner& part() {
    return std::get<Owner>(parts_);
  }
  template <class Owner>
  [[nodiscard]] const Owner& part() const {
    return std::get<Owner>(parts_);
  }

private:
  std::tuple<Owners...> parts_;
};

/// Everything that any command can be asked. command/request.cpp makes each one's options of it.
using Request = OptionStructs<KernelOptions, LaunchOptions, ScanOptions, ReportOptions, FitsOptions,
                              SweepOptions, Budgets, CheckOptions, OutputOptions, FrontEndOptions>;

struct OptionInfo {
  std::string_view name;  ///< Without dashes in front: `dynamic-shared`.
  std::string_view value; ///< What help calls its value; empty for a switch.
  std::string_view help;
  std::string_view commands; ///< Those that have the flag, separated by spaces.
  std::string_view group;    ///< Its heading in the help.
  int least = 0;
  double most = 0x1p64;
  std::optional<Vendor> vendor; ///< Empty when every vendor has it.
  bool in_rules = false;        ///< A rule may give it too.
  /// Set where it may be repeated: one value for all.
  std::string (*join)(const std::vector<std::string>&) = nullptr;
  bool command_line_only = false;
};

struct OptionSpec : OptionInfo {
  Request::AnyAccess access;

  [[nodiscard]] bool is_for(std::string_view command) const;
  /// The name in Python and in a config: `dynamic_shared`.
  [[nodiscard]] std::string keyword() const;
  /// Null if the member is another struct's.
  template <class Owner>
  [[nodiscard]] constexpr const Access<Owner>* in() const {
    return std::get_if<Access<Owner>>(&access);
  }
};

/// What `--cache-config` takes, in the order of its enumerators.
inline constexpr std::array cache_config_names{"none", "shared", "l1", "equal"};

std::span<const OptionSpec> option_specs();

/// By its flag or its keyword; null if there is none. Without `command`, the first of that name.
const OptionSpec* find_option(std::string_view name, std::string_view command = {});

/// Throws an `Error` that starts with the flag: "--block: ...".
[[noreturn]] void throw_about(const OptionSpec& spec, std::string_view message);

/// Returns false if the option is another struct's. A switch ignores `text`.
template <class Owner>
bool set_option(Owner& options, const OptionSpec& spec, std::string_view text) {
  const Access<Owner>* access = spec.in<Owner>();
  try {
    access != nullptr ? access->set(options, text) : void();
  } catch (const Error& error) {
    throw_about(spec, error.what());
  }
  return access != nullptr;
}
bool set_option(Request& request, const OptionSpec& spec, std::string_view text);

/// Throws `Error` for a value outside its range, which a caller's own struct can hold. Returns an
/// option that is given and that `vendor` lacks, or null.
template <class Owner>
const OptionSpec* validate(const Owner& options, std::optional<Vendor> vendor = std::nullopt);

} // namespace warpfit::detail
