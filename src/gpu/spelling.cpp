#include "gpu/names.hpp"

namespace warpfit::detail {
namespace {

constexpr std::string_view numerals = "0123456789";

bool is_word_character(char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); }

/// What follows a number of one to three digits: `gb` for `24gb`. Empty if there is no such number.
std::string_view unit_of(std::string_view word) {
  const std::size_t length = word.find_first_not_of(numerals);
  return length >= 1 && length <= 3 ? word.substr(length) : "";
}

/// `x4` or `4x`.
bool is_count(std::string_view word) {
  return word.size() == 2 && word.find('x') != std::string_view::npos &&
         word.find_first_of(numerals) != std::string_view::npos;
}

/// Separates words that were written as one: `8xh100`, `h100x8`, `4060laptop`.
void add_word(std::string word, std::vector<std::string>& words) {
  if (const std::string_view unit = unit_of(word); unit.size() > 2 && unit.starts_with('x')) {
    word.erase(0, word.size() - unit.size() + 1);
  }
  if (word.size() > 4 && is_one_of(word.substr(word.size() - 2), "x2 x4 x8")) {
    word.resize(word.size() - 2);
  }
  for (const std::string_view ending : {"laptop", "mobile", "maxq", "pcie"}) {
    if (word.size() > ending.size() && word.ends_with(ending)) {
      words.push_back(word.substr(0, word.size() - ending.size()));
      word = ending;
    }
  }
  if (word.empty()) {
    return;
  }
  const bool goes_on =
      !words.empty() && ((word == "q" && words.back() == "max") || is_count(words.back() + word) ||
                         (word == "e" && words.back() == "pci") ||
                         (word == "gb" && unit_of(words.back() + word) == word));
  if (goes_on) {
    words.back() += word;
  } else if (!is_one_of(word, "tm r w with gpu gpus graphics design generation "
                              "edition corporation series")) {
    words.push_back(std::move(word));
  }
}

} // namespace

std::string squeezed(std::string_view name) {
  std::string key = lower_case(name);
  std::erase_if(key, [](char c) { return !is_word_character(c); });
  return key;
}

Spelling spelling_of(std::string_view name) {
  // Schedulers put a count after a colon: a100:4.
  if (const std::size_t end = name.find_last_not_of(numerals);
      end != std::string_view::npos && name[end] == ':') {
    name = name.substr(0, end);
  }
  std::vector<std::string> words;
  std::string word;
  for (const char c : lower_case(name) + ' ') {
    if (is_word_character(c)) {
      word += c;
    } else {
      add_word(std::exchange(word, {}), words);
      if (c == '*') {
        add_word("x", words);
      }
    }
  }
  Spelling spelling;
  spelling.whole = join(words, "");
  for (std::string& next : words) {
    const std::string_view unit = unit_of(next);
    if (is_one_of(next, "laptop mobile notebook maxq")) {
      spelling.laptop = true;
    } else if (is_one_of(unit, "g gb gib")) {
      // A second size is that of a slice, as in 3g.40gb.
      spelling.partition = spelling.partition || !spelling.memory.empty();
      spelling.memory = next.substr(0, next.size() - unit.size()) + "gb";
    } else if (is_one_of(next, "mig vgpu dpx qpx cpx") || is_one_of(unit, "a b c q")) {
      spelling.partition = true;
    } else {
      spelling.words.push_back(std::move(next));
    }
  }
  return spelling;
}

bool is_other_maker(std::string_view word) {
  return is_one_of(word, "uhd intel iris arc apple mali adreno ascend mtt");
}

bool is_foreign_brand(std::string_view word) {
  return is_one_of(word, "firepro firegl hd") || is_other_maker(word);
}

bool is_harmless(std::string_view word) {
  return is_count(word) || unit_of(word) == "x" || word.starts_with("hbm") ||
         word.starts_with("gddr") ||
         is_one_of(word, "pcie desktop oem oc fe founders lhr gaming tensor core vram "
                         "card developer dev kit devkit module igpu apu integrated rev a1 asus "
                         "asrock colorful evga gainward galax gigabyte inno3d msi palit pny "
                         "powercolor sapphire xfx zotac aws azure colab gcp dgx hgx");
}

} // namespace warpfit::detail
