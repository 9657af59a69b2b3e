// Which of the known GPUs a name means, as people and tools write it.
#pragma once

#include "gpu/catalogue.hpp"

namespace warpfit::detail {

/// Its `note` says what was assumed. Throws `Error` for a name that is unknown, or that could mean
/// more than one architecture.
Gpu gpu_named(std::string_view name, FiguresUsed used = {});

/// Its letters and digits, in lower case.
std::string squeezed(std::string_view name);

struct Spelling {
  std::string whole;              ///< All of its words, but for those such as `GPU` and `(TM)`.
  std::vector<std::string> words; ///< The same, without what the members below stand for.
  std::string memory;             ///< As `24gb`.
  bool laptop = false;
  bool partition = false; ///< It names a share of a card, as `MIG 3g.40gb` or `A10-24Q` do.
};

Spelling spelling_of(std::string_view name);

/// Whether a word changes nothing about the chip, as a board's maker or `8x` does not.
bool is_harmless(std::string_view word);

/// Whether it is a brand of a maker whose GPUs are not modelled.
bool is_other_maker(std::string_view word);

/// Whether it starts the name of a GPU that has no row, and whose number may be another's: `HD`.
bool is_foreign_brand(std::string_view word);

} // namespace warpfit::detail
