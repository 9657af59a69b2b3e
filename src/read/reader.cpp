// What a reader is given: a member, and a sink.
#include "read/reader.hpp"

#include "names/kernel_name.hpp"
#include "read/scheduler.hpp"
#include "support/limits.hpp"

#include <algorithm>
#include <new>
#include <system_error>

namespace warpfit::detail {
namespace {

std::string with_extension(const std::string& path, std::string_view extension) {
  const std::size_t mark = path.find_last_of("./");
  const bool has_extension = mark != std::string::npos && path[mark] == '.';
  return path.substr(0, has_extension ? mark : path.size()).append(extension);
}

double checked_expansion(double so_far, std::uint64_t stored, std::uint64_t expanded,
                         std::uint64_t most_bytes, double most_expansion) {
  if (expanded > most_bytes) {
    throw_over_limit("it claims to expand to " + std::to_string(expanded) +
                     " bytes, and the limit is " + std::to_string(most_bytes / limits::gib) +
                     " GiB");
  }
  const double ratio =
      static_cast<double>(expanded) / static_cast<double>(std::max<std::uint64_t>(stored, 1));
  const double expansion = so_far * std::max(ratio, 1.0);
  if (expansion > most_expansion) {
    throw_over_limit("it claims to expand to " +
                     std::to_string(static_cast<std::uint64_t>(expansion)) +
                     " times its stored size, and the limit is " +
                     std::to_string(static_cast<std::uint64_t>(most_expansion)));
  }
  return expansion;
}

std::vector<bool> choose_entries(const CodeUnit& unit, const ScanOptions& options) {
  std::vector<bool> chosen;
  if (options.select) {
    chosen = options.select(unit);
  }
  chosen.resize(unit.entries.size(), !options.select);
  for (std::size_t index = 0; index < chosen.size(); ++index) {
    const CodeKind kind = unit.entries[index].kind;
    const bool can_compile = kind == CodeKind::ptx && options.select && options.compile_ptx;
    chosen[index] = chosen[index] && (kind == CodeKind::binary || can_compile);
  }
  return chosen;
}

} // namespace

Member Member::child(std::string_view path, Blob contents) const {
  if (depth >= limits::nesting) {
    throw_over_limit("archives are nested more than " + std::to_string(limits::nesting) + " deep");
  }
  return {.data = std::move(contents),
          .name = (name + '!').append(path),
          .inner_path = std::string(path),
          .depth = depth + 1,
          .expansion = expansion};
}

std::optional<Blob> Member::sibling(std::string_view extension) const {
  if (siblings) {
    return (*siblings)(with_extension(inner_path, extension));
  }
  const std::string path = sibling_path(extension);
  return path.empty() ? std::nullopt : std::optional(Blob::glance(path));
}

std::string Member::sibling_path(std::string_view extension) const {
  constexpr int most_links = 40;
  std::string code = disk_path;
  for (int links = 0; links < most_links && !code.empty(); ++links, code = os::link_target(code)) {
    std::string path = with_extension(code, extension);
    // A link that leads nowhere counts, so that opening it says what is wrong.
    if (const os::FileStatus status = os::status_of(path);
        status.is_regular() || (status.error && !os::link_target(path).empty())) {
      return path;
    }
  }
  return "";
}

void Member::check_code_expansion(std::uint64_t stored, std::uint64_t expanded) const {
  checked_expansion(expansion, stored, expanded, limits::code_bytes, limits::code_expansion);
}

double Member::check_member_expansion(std::uint64_t stored, std::uint64_t expanded) const {
  return checked_expansion(expansion, stored, expanded, limits::member_bytes,
                           limits::member_expansion);
}

const ScanOptions& Sink::options() const { return run_->options; }
Buffer& Sink::stored_buffer() { return run_->buffers.stored; }
Buffer& Sink::expanded_buffer() { return run_->buffers.expanded; }

Unit& Sink::add_unit(CodeUnit code) {
  std::vector<bool> chosen = choose_entries(code, options());
  const auto unit = std::make_shared<Unit>(Unit{std::move(code), std::move(chosen)});
  add(&InputResults::units, unit);
  return *unit;
}

void Sink::add_kernels(const Unit& unit, std::size_t entry, std::vector<Kernel> kernels) {
  const CodeUnit& code = unit.code;
  for (Kernel& kernel : kernels) {
    kernel.file = code.file;
    kernel.vendor = code.vendor;
    kernel.launcher = launcher_of(kernel.name);
    kernel.entry = static_cast<std::uint32_t>(entry);
    if (kernel.arch.empty()) {
      kernel.arch = code.entries.at(entry).arch;
    }
  }
  if (kernels.empty()) {
    return;
  }
  KernelBatch batch{&unit, std::move(kernels)};
  if (const auto& pool = options().pool; pool && pool->shares && is_best_source(batch.kernels[0])) {
    batch.pooled = pool->share(batch.kernels);
  }
  add(&InputResults::batches, std::move(batch));
}

void Sink::add_step(std::function<void(InputResults&)> step) {
  run_->task.results->push_back(std::move(step));
}

bool Sink::excludes(const Member& member) {
  const std::optional<KernelPattern>& pattern = run_->excluded;
  if (!pattern || (!member.named && is_package_metadata(member.name))) {
    return false;
  }
  // Digests can hold any few letters by chance, and are in no name that is shown.
  const bool matches = pattern->matches(without_digests(member.name));
  if (matches) {
    add_step([](InputResults& input) { ++input.excluded; });
  }
  return matches;
}

std::vector<Kernel> Sink::compile_ptx(const CodeEntry& entry, std::string_view text) const {
  std::vector<Kernel> kernels;
  try {
    kernels = options().compile_ptx(text, entry);
  } catch (const Error& error) {
    throw ReadError("ptx_not_compiled", error.what());
  }
  for (Kernel& kernel : kernels) {
    kernel.origin = Origin::compiled_here;
  }
  return kernels;
}

void Sink::diagnose(Severity severity, std::string code, std::string file, std::string message) {
  add(&InputResults::diagnostics, {severity, std::move(code), std::move(file), std::move(message)});
}

bool Sink::attempt(const std::string& file, const std::function<void()>& work,
                   std::string_view context) {
  const auto record = [&](std::string_view code, std::string_view cause) {
    // An unreadable file fails all its parts alike, so naming the part would only add noise.
    std::string message(code == "unreadable" ? std::string_view() : context);
    message.append(message.empty() ? "" : ": ").append(cause);
    diagnose(Severity::error, std::string(code), file, std::move(message));
  };
  try {
    work();
    return true;
  } catch (const ReadError& error) {
    record(error.code(), error.what());
  } catch (const Error& error) {
    record("damaged", error.what());
  } catch (const std::bad_alloc&) {
    record("out_of_memory", "not enough memory to read it; fewer --jobs need less");
  }
  return false;
}

void Sink::scan(Member member, std::optional<std::uint64_t> size) {
  if (excludes(member)) {
    return;
  }
  std::string name = member.name;
  const std::uint64_t cost = size.value_or(member.data.size());
  defer(std::move(name), cost, [member = std::move(member), size](Sink& sink) mutable {
    if (size) {
      member.data = Blob::glance(member.disk_path);
    }
    read_member(member, sink);
  });
}

} // namespace warpfit::detail
