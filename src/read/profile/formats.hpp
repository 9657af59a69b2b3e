// Each profile's reader. All throw `ReadError`. They take only what a launch needs: profiles also
// hold host names, paths and environment variables.
#pragma once

#include "io/json.hpp"
#include "read/profile/hardware.hpp"
#include "read/profile/tables.hpp"
#include "support/text.hpp"

namespace warpfit::detail {

/// The three sides that start at `row[first]`.
inline std::optional<Dim3> dims_at(JsonRow row, std::size_t first) {
  return dims_of(row[first].integer, row[first + 1].integer, row[first + 2].integer);
}

/// The key that tells JSON formats apart can be anywhere, so every format sees the whole document.
struct JsonFormat {
  virtual ~JsonFormat() = default;
  /// Returns false if the document was of another kind.
  virtual bool finish() = 0;

  std::vector<JsonRows> rows;
};

inline constexpr std::string_view about_xla_profiles =
    "this is a profile from JAX or TensorFlow, which warpfit does not read; record the run with "
    "Nsight Systems or rocprofv3";

std::unique_ptr<JsonFormat> kineto_format(Recording& recording);
std::unique_ptr<JsonFormat> rocprof_json_format(Recording& recording);

void read_nsys_database(const Database& database, Recording& recording);
void read_rocpd(const Database& database, Recording& recording);

void read_nsys_csv(CsvRows& rows, Recording& recording);
void read_ncu_csv(CsvRows& rows, Recording& recording);
void read_rocprof_csv(CsvRows& rows, Recording& recording);

/// Nsight Compute's text has no header, so it takes every line. Returns false if none was its own,
/// or at once when `is_other` is true for one.
bool read_ncu_text(ProfileLines& lines, const std::function<bool()>& is_other);

/// Adds the GPUs from the file that rocprof writes beside the one at `path`, if it is there.
void read_rocprof_agents(const std::string& path, Recording& recording);

// The metrics that Nsight Compute's text and CSV share. Each has a label for people and a name for
// programs, and a unit that varies from launch to launch. Numbers follow the user's locale, which
// only the file as a whole shows, so they stay text until it has been read.

enum class NcuMetric : std::uint8_t {
  duration,
  block_size,
  grid_size,
  registers,
  static_shared,
  dynamic_shared,
  barriers,
  cluster_size,
  sm_count,
  threads, ///< This and `waves` only show the locale.
  waves,
  theoretical_occupancy,
  achieved_occupancy,
  gpu_name,
  major,
  minor,
};

/// By its label or its name, in any case.
std::optional<NcuMetric> ncu_metric(std::string_view title);

struct NcuValue {
  std::string unit;
  std::string text;
};

struct NcuLaunch {
  std::string name;
  std::string capability; ///< `8.6`.
  std::optional<Dim3> grid;
  std::optional<Dim3> block;
  Count calls = 1; ///< The metrics are averages over these.
  std::map<NcuMetric, NcuValue> metrics;
};

/// The launch stays where it is. Throws `ReadError` past the limit.
NcuLaunch& add_ncu_launch(NcuLaunch launch, std::deque<NcuLaunch>& launches);

/// Throws `ReadError` if a number can be read in two ways.
void record_ncu_launches(std::deque<NcuLaunch> launches, Recording& recording);

/// Says that the last launch lacks figures, or that one of them may lack digits.
void remark_cut_launch(Recording& recording);

/// `(32, 8, 1)`.
std::optional<Dim3> ncu_dims(std::string_view text);

} // namespace warpfit::detail
