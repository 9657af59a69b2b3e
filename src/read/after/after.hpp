// The passes over a finished scan. Members come in any order and on any thread, so what one says
// about others is only recorded while an input is read, and is applied afterwards.
#pragma once

#include "read/after/pool.hpp"
#include "read/reader.hpp"

#include <unordered_map>

namespace warpfit::detail {

/// Everything in a tar archive, in case it proves to be a layer of an image.
struct TarListing {
  struct Entry {
    enum class Kind : std::uint8_t { file, folder, hard_link, symbolic_link, other };
    std::string path;
    std::string link;
    Kind kind = Kind::other;
  };
  std::string file;
  std::vector<Entry> entries = {};
};

/// One of an image's JSON files. Paths start at the image's root.
struct ImageManifest {
  struct Image {
    std::vector<std::string> layers = {}; ///< The lowest first.
    std::string config = {};              ///< Only from `docker save`.

    auto operator<=>(const Image&) const = default;
  };
  std::string file;
  /// The other manifests that it lists, each with its platform if it names one.
  std::vector<std::pair<std::string, std::string>> manifests = {};
  std::vector<Image> images = {};
  std::vector<std::string> layer_digests = {}; ///< If it is a config.
};

/// A package's name, its files, or both.
struct PackageRecord {
  std::string file;
  std::size_t tail = 0; ///< Without this many bytes at its end, `file` is where `paths` start.
  std::string name = {};
  std::string paths = {}; ///< One on each line.
  bool owns_all = false;  ///< It is a package's own archive, and lists nothing.
  std::string platform = {};
};

struct KernelBatch {
  const Unit* unit = nullptr;
  std::vector<Kernel> kernels;          ///< Of one entry.
  std::vector<BriefKernel> pooled = {}; ///< In place of those.
};

struct LaunchedKernel {
  std::shared_ptr<HostLaunches> launches;
  /// Hashes of the symbols through which other files can launch it.
  std::vector<std::size_t> exports = {};
};

/// What the host code of one ELF file says.
struct HostFile {
  std::string file;
  std::vector<std::size_t> imports = {}; ///< Hashes of the symbols that it needs from other files.
  std::unordered_map<std::string, LaunchedKernel> kernels = {}; ///< By name.
  std::size_t first_batch = 0; ///< Members of an archive can share a name, so order counts too.
};

/// All that was found in one input. The passes change it.
struct InputResults {
  std::string name;
  std::vector<std::shared_ptr<Unit>> units = {};
  std::vector<KernelBatch> batches = {};
  std::vector<Diagnostic> diagnostics = {};
  std::vector<TarListing> listings = {};
  std::vector<ImageManifest> manifests = {};
  std::vector<PackageRecord> packages = {};
  std::vector<std::pair<std::string, std::string>> digests = {}; ///< Files, and their SHA-256.
  std::vector<CodeUnit> compilers = {};                          ///< As in `Scan`.
  std::vector<HostFile> host_files = {};
  Count excluded = 0; ///< Files that `--exclude` left out.

  /// Gives all that is about a file to each of its new names. With none, that is removed.
  void rename_files(const std::function<std::vector<std::string>(const std::string&)>& names_of);
};

/// What one task found, as the steps that add it to its input's results, in order. Each task has a
/// list of its own, so no lock is needed.
using TaskResults = std::vector<std::function<void(InputResults&)>>;

template <class T>
void Sink::add(std::vector<T> InputResults::* list, T item) {
  add_step([list, item = std::move(item)](InputResults& to) mutable {
    (to.*list).push_back(std::move(item));
  });
}

/// Runs every pass on each input. `root` holds one task for each of `names`.
Scan collect_results(const TaskResults& root, std::span<const std::string> names,
                     const ScanOptions& options);

// Container images.

inline constexpr std::string_view docker_manifest = "manifest.json";
inline constexpr std::string_view oci_index = "index.json";

/// By its name and first bytes, whether it may be one.
bool is_image_manifest(std::string_view name, Bytes head);
/// Records it, if it is one.
void read_image_manifest(const Member& member, Sink& sink);
/// Whether a file is named as layers are.
bool is_named_like_layer(std::string_view name);
/// Whether it may be a layer whose digest is stated, and these are the bytes that it is of.
bool needs_digest(const Member& member, bool compressed);
/// The SHA-256 digest that `name` starts with, if it does.
std::string_view digest_in(std::string_view name);
/// `name` without the parts that name a layer by its digest.
std::string without_digests(std::string name);
/// Leaves the files that a container would see, named like `image.tar!usr/lib/a.so`, or with
/// several platforms `image.tar!linux/arm64!usr/lib/a.so`. Adds an error for each layer or manifest
/// that is absent, and each layer that does not match its digest.
void apply_images(InputResults& input);

// Packages.

bool is_package_metadata(std::string_view name);
void read_package_metadata(const Member& member, Sink& sink);
/// Sets each unit's `package`, and the input's `compilers`. Where several claim a file, the first
/// has it.
void name_packages(InputResults& input);

// Launches from host code.

/// Gives each kernel what its file's host code says. It must be the first pass.
void attach_host_launches(InputResults& input);
/// Puts a doubt on each kernel that some other file refers to.
void doubt_shared_kernels(std::span<const InputResults> inputs);

// Stubs.

/// For a new unit. `sizes` are its entries' once expanded.
void seek_stubs(Unit& unit, std::span<const std::uint64_t> sizes);
/// For each decoded entry. `open` gives another entry's ELF file, and may use this thread's
/// buffers.
void note_code_sizes(const Unit& unit, std::size_t entry, std::span<const Kernel> kernels,
                     const std::function<Blob(std::size_t)>& open);
/// Only once the scan is over.
bool is_stub(const Unit& unit, const BriefKernel& kernel);

// The same kernel in several files.

/// For each path in the folder or archive `container`, whether it is to be left unread: a stage of
/// something else in the list, or CMake's probe of the compiler. Notes what nvcc's stages were.
std::vector<bool> find_intermediates(std::span<const std::string_view> paths,
                                     const std::string& container, Sink& sink);
/// Whether `drop_duplicate_kernels` is sure to keep the kernel.
bool is_best_source(const Kernel& kernel);
/// Drops each kernel that a better source also holds, and notes how many. A file that is left with
/// none loses its units and diagnostics too. A binary takes its spills from a log that agrees with
/// it.
void drop_duplicate_kernels(InputResults& input);

} // namespace warpfit::detail
