// Takes the place of src/names/pattern.cpp. The page has no --kernel and no config file,
// and searches its table itself, so it need not carry RE2.
#include "names/pattern.hpp"

#include <warpfit/error.hpp>

namespace warpfit::detail {

KernelPattern::KernelPattern(const std::string& /*expression*/) {
  throw Error("this build has no regular expressions");
}

KernelPatternSet::KernelPatternSet(const std::vector<std::string>& /*expressions*/) {
  throw Error("this build has no regular expressions");
}

// No object exists to call these on.
// NOLINTBEGIN(*-convert-member-functions-to-static)
bool KernelPattern::matches(std::string_view /*stored_name*/) const { return false; }
KernelPatternSet::Trial KernelPatternSet::prepare(std::string_view /*stored_name*/) const {
  return {};
}
bool KernelPatternSet::matches(std::size_t /*index*/, const Trial& /*trial*/) const {
  return false;
}
// NOLINTEND(*-convert-member-functions-to-static)

} // namespace warpfit::detail
