#include "read/nvidia/ptx.hpp"

#include "names/kernel_name.hpp"
#include "os/process.hpp"
#include "support/lists.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <climits>

namespace warpfit::detail {
namespace {

constexpr std::string_view separators = " \t\r\n\f\v,";
constexpr std::string_view word_ends = " \t\r\n\f\v,/(){};[]+";

/// Takes the next word or punctuation mark from `text`, passing over comments.
std::string_view next_word(std::string_view& text) {
  for (;;) {
    text.remove_prefix(std::min(text.find_first_not_of(separators), text.size()));
    if (take_prefix(text, "//")) {
      take_until(text, "\n");
    } else if (take_prefix(text, "/*")) {
      take_until(text, "*/");
    } else {
      const std::size_t length = text.find_first_of(word_ends);
      const std::string_view word = text.substr(0, std::max<std::size_t>(length, 1));
      text.remove_prefix(word.size());
      return word;
    }
  }
}

/// One to three numbers. `text` is left at what follows them.
std::optional<Dim3> take_dims(std::string_view& text) {
  constexpr int largest_side = 1 << 20;
  Dim3 dims = {0, 1, 1};
  for (Count* side : {&dims.x, &dims.y, &dims.z}) {
    std::string_view rest = text;
    const int value = whole_number<int>(next_word(rest)).value_or(0);
    if (value == 0 || value > largest_side) {
      break;
    }
    *side = value;
    text = rest;
  }
  return dims.x != 0 ? std::optional(dims) : std::nullopt;
}

/// Whether a declaration can go on after `before`, so that what follows is in no comment or string.
bool starts_declaration(std::string_view before) {
  constexpr std::size_t longest_lead = 64;
  before.remove_prefix(before.size() - std::min(before.size(), longest_lead));
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  return line.find_first_of("/*\"") == std::string_view::npos;
}

/// Reads from a kernel's name to its body. Nothing if it is only declared.
std::optional<Kernel> take_kernel(std::string_view& text) {
  Kernel kernel;
  kernel.name = next_word(text);
  for (;;) {
    const std::string_view word = next_word(text);
    if (word == ".maxntid") {
      if (const auto dims = take_dims(text)) {
        kernel.launch_bound = static_cast<int>(std::min<Count>(volume(*dims), INT_MAX));
      }
    } else if (word == ".reqntid") {
      kernel.required_block_dims = take_dims(text);
    } else if (word == ".reqnctapercluster") {
      kernel.cluster_dims = take_dims(text);
    } else if (word == ".blocksareclusters") {
      kernel.grid_counts_clusters = true;
    } else if (word == ".pragma") {
      take_until(text, ";");
    } else if (word == "{") {
      return kernel;
    } else if (word.empty() || word == ";") {
      return std::nullopt;
    }
  }
}

} // namespace

std::vector<Kernel> outline_ptx(std::string_view text) {
  constexpr std::string_view directive = ".entry";
  std::vector<Kernel> kernels;
  for (std::string_view rest = text; !(rest = os::from_first(rest, directive)).empty();) {
    const std::string_view before = text.substr(0, text.size() - rest.size());
    if (next_word(rest) == directive && starts_declaration(before)) {
      if (std::optional<Kernel> kernel = take_kernel(rest)) {
        kernels.push_back(std::move(*kernel));
      }
    }
  }
  return kernels;
}

PtxSharedMemory::PtxSharedMemory(std::string_view text) {
  for (std::string_view last, word = next_word(text); !word.empty();
       last = std::exchange(word, next_word(text))) {
    if (word == ".entry" || word == ".func") {
      take_function(text);
    } else if (word == ".shared") {
      std::vector<Variable> declared;
      take_variables(text, declared);
      for (const Variable& variable : declared) {
        if (last == ".extern" && variable.bytes == 0) {
          dynamic_alignment_ = std::max(dynamic_alignment_, variable.alignment);
        } else if (names_.insert(variable.name).second) {
          variables_.push_back(variable);
        }
      }
    }
  }
}

/// What follows `.shared`: `.align 16 .v4 .f32 tile[32][33], more[8];`.
void PtxSharedMemory::take_variables(std::string_view& text, std::vector<Variable>& variables) {
  Count element = 1;
  std::optional<Count> alignment;
  const std::size_t earlier = variables.size();
  const auto number = [&] { return whole_number<int>(next_word(text)).value_or(0); };
  for (auto word = next_word(text); !word.empty() && word != ";"; word = next_word(text)) {
    if (word == ".align") {
      alignment = std::max(number(), 1);
    } else if (word == "[" && variables.size() > earlier) {
      variables.back().bytes = std::min(variables.back().bytes * number(), Count{INT_MAX});
    } else if (word.starts_with('.')) {
      // A type's number is its bits, as in `.f16` or `.f16x2`. A vector's is its length.
      const int per_byte = word.starts_with(".v") ? 1 : 8;
      word.remove_prefix(std::min(word.find_first_of("0123456789"), word.size()));
      element *= std::max(take_number<std::uint8_t>(word).value_or(0) / per_byte, 1);
      element = std::min(element * (word == "x2" ? 2 : 1), Count{INT_MAX});
    } else if (word != "]") {
      variables.push_back({word, element, alignment.value_or(element)});
    }
  }
}

/// What follows `.entry` or `.func`, up to the end of its body or its declaration.
void PtxSharedMemory::take_function(std::string_view& text) {
  std::string_view name;
  std::string_view word = next_word(text);
  for (Count open = 0; !word.empty() && word != "{" && word != ";"; word = next_word(text)) {
    open += static_cast<int>(word == "(") - static_cast<int>(word == ")");
    name = name.empty() && open == 0 && word != ")" && word[0] != '.' ? word : name;
    if (word == ".pragma") {
      take_until(text, ";");
    }
  }
  names_.insert(name);
  Function function;
  for (Count open = word == "{" ? 1 : 0; open > 0 && !text.empty();) {
    const std::string_view inner = next_word(text);
    open += static_cast<int>(inner == "{") - static_cast<int>(inner == "}");
    if (inner == ".shared") {
      take_variables(text, function.own);
    } else if (!inner.starts_with('%') && names_.contains(inner)) {
      function.uses.insert(inner);
    }
  }
  if (word == "{" && functions_.emplace(name, std::move(function)).second) {
    defined_.push_back(name);
  }
}

// ptxas places the kernel's variables as they are declared, then those of the module that it uses,
// then its callees'. That was observed, so it is trusted only where it gives the right total.
std::optional<std::vector<SharedVariable>>
PtxSharedMemory::variables_of(const Kernel& kernel) const {
  if (!functions_.contains(kernel.name)) {
    return std::nullopt;
  }
  std::set<std::string_view> used{kernel.name};
  for (std::vector<std::string_view> pending{kernel.name}; !pending.empty();) {
    const auto function = functions_.find(pending.back());
    pending.pop_back();
    if (function != functions_.end()) {
      std::ranges::copy_if(function->second.uses, std::back_inserter(pending),
                           [&](std::string_view name) { return used.insert(name).second; });
    }
  }
  std::vector<Variable> all = functions_.at(kernel.name).own;
  std::ranges::copy_if(variables_, std::back_inserter(all),
                       [&](const Variable& variable) { return used.contains(variable.name); });
  for (const std::string_view callee : defined_) {
    if (callee != kernel.name && used.contains(callee)) {
      std::ranges::copy(functions_.at(callee).own, std::back_inserter(all));
    }
  }
  std::vector<SharedVariable> found;
  Count end = 0;
  for (const Variable& variable : all) {
    const Count offset = round_up(end, variable.alignment);
    found.push_back({std::string(parse_stored(variable.name).function()), variable.bytes, offset});
    end = offset + variable.bytes;
  }
  // Dynamic shared memory comes next, and its alignment is paid for even where it is not used.
  for (SharedVariable& variable : found) {
    variable.offset = round_up(end, dynamic_alignment_) == kernel.static_shared_bytes
                          ? variable.offset
                          : std::nullopt;
  }
  sort_stably(found, std::greater<>(), &SharedVariable::bytes);
  return found;
}

std::optional<PtxHeader> parse_ptx_header(std::string_view text) {
  if (next_word(text) != ".version") {
    return std::nullopt;
  }
  std::string_view version = next_word(text);
  const std::optional<int> major = whole_number<int>(take_until(version, "."));
  const std::optional<int> minor = whole_number<int>(version);
  if (!major || !minor || next_word(text) != ".target") {
    return std::nullopt;
  }
  // Options such as `texmode_independent` may come before the architecture.
  for (auto word = next_word(text); !word.empty() && word[0] != '.'; word = next_word(text)) {
    if (const auto target = parse_nvidia_target(word)) {
      return PtxHeader{*major, *minor, *target};
    }
  }
  return std::nullopt;
}

bool read_ptx(std::string_view text, const Member& member, Sink& sink) {
  const std::optional<PtxHeader> header = parse_ptx_header(text);
  if (!header) {
    return false;
  }
  const CodeEntry entry = {.arch = header->target.name(),
                           .kind = CodeKind::ptx,
                           .stored_bytes = static_cast<Count>(member.data.size()),
                           .ptx_major = header->major,
                           .ptx_minor = header->minor};
  add_bare_code(member, Vendor::nvidia, entry, sink, [&] { return sink.compile_ptx(entry, text); });
  return true;
}

} // namespace warpfit::detail
