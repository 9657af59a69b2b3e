// The one place that knows every profile's format.
#include "core/diagnostics.hpp"
#include "os/file.hpp"
#include "read/profile/formats.hpp"

#include <algorithm>
#include <array>

namespace warpfit::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view database_magic = "SQLite format 3\0"sv;
constexpr std::string_view not_a_profile =
    "not a profile: expected a PyTorch trace, Nsight Systems' SQLite or cuda_gpu_trace CSV, Nsight "
    "Compute's text or CSV, or rocprof's CSV, JSON or database";

struct CsvFormat {
  std::array<const char*, 2> columns; ///< A file that has both is of this format.
  void (*read)(CsvRows&, Recording&);
};

constexpr auto csv_formats = std::to_array<CsvFormat>({
    {{"reg/trd", "grdx"}, read_nsys_csv},
    {{"kernel name|function name",
      "metric unit|launch__registers_per_thread|gpu__time_duration.sum"},
     read_ncu_csv},
    {{"kernelname|kernel_name", "wgr|workgroup_size|workgroup_size_x"}, read_rocprof_csv},
});

constexpr std::string_view about_nvprof =
    "this is from nvprof, which warpfit does not read; record the run with Nsight Systems";

/// For text that a profiler wrote and that holds too little, by words that only it has. Else empty.
std::string_view advice_for(std::string_view text) {
  if (contains_any(text,
                   {"== Profiling result:", "== NVPROF is profiling", "Regs*", "Static SMem"})) {
    return about_nvprof;
  }
  if (contains(text, " Reg/Trd ")) {
    return "this is a table from nsys stats, which cuts names short; run it with -r cuda_gpu_trace "
           "-f csv:mem=B, or give the SQLite file";
  }
  return contains_any(text, {"Total Time (ns)", "TotalDurationNs"})
             ? "a summary, which holds no launches: use nsys stats -r cuda_gpu_trace -f csv:mem=B, "
               "or rocprofv3's kernel_trace.csv"
             : "";
}

const CsvFormat* csv_format_of(std::string_view line) {
  if (!contains_any(line, {",", ";", "\t"})) {
    return nullptr;
  }
  const CsvRows header(line, nullptr);
  const auto found = std::ranges::find_if(csv_formats, [&](const CsvFormat& format) {
    return header.has(format.columns[0]) && header.has(format.columns[1]);
  });
  return found != csv_formats.end() ? &*found : nullptr;
}

/// An object, or a list of them. A program's output may well start with `[`.
bool starts_as_json(std::string_view head) {
  head = trim(head);
  head = head.starts_with('[') ? trim(head.substr(1)) : head;
  return head.starts_with('{') && trim(head.substr(1)).find_first_of("\"}") == 0;
}

/// For a container that only its own profiler reads, what to do instead.
std::optional<ReadError> container_error(std::string_view head, const std::string& name) {
  const bool is_plain = std::ranges::all_of(
      name, [](char c) { return is_word_letter(c) || contains("/.-+", {&c, 1}); });
  const std::string word = is_plain ? name : "'" + replace_all(name, "'", "'\\''") + "'";
  const std::string how =
      "only the profiler reads its own container; export it, and give the result:  ";
  if (head.starts_with("NVR\0"sv) || ends_with_any(name, {".ncu-rep", ".ncu-repz"})) {
    return ReadError("needs_export", how + "ncu --import " + word +
                                         " --csv --page raw --print-units base > profile.csv");
  }
  if (head.starts_with("NVIDIA Tegra Profiler Report") ||
      ends_with_any(name, {".nsys-rep", ".qdrep"})) {
    return ReadError("needs_export", how + "nsys export --type sqlite " + word);
  }
  // XLA's is a protocol buffer, whose first plane has one of these names.
  if (name.ends_with(".xplane.pb") ||
      (head.starts_with('\n') && contains_any(head.substr(0, 32), {"/device:", "/host:"}))) {
    return ReadError("unsupported", std::string(about_xla_profiles));
  }
  return std::nullopt;
}

void read_json_profile(TextStream& stream, Recording& recording) {
  const std::array formats{kineto_format(recording), rocprof_json_format(recording)};
  std::vector<JsonRows*> wanted;
  for (const auto& format : formats) {
    for (JsonRows& rows : format->rows) {
      wanted.push_back(&rows);
    }
  }
  read_json(stream, wanted, JsonCare::lenient);
  if (std::ranges::none_of(formats, &JsonFormat::finish)) {
    throw ReadError("unknown_format", "JSON of another kind: it has neither PyTorch's traceEvents "
                                      "nor rocprof's rocprofiler-sdk-tool");
  }
}

void read_database(const Database& database, Recording& recording) {
  if (database.has("StringTable")) {
    throw ReadError("unsupported", std::string(about_nvprof));
  }
  if (database.has("StringIds")) {
    read_nsys_database(database, recording);
  } else if (database.has("rocpd_metadata") && database.has("kernels")) {
    read_rocpd(database, recording);
  } else {
    throw ReadError("unknown_format",
                    "a database of another kind: neither an export of Nsight Systems nor rocpd");
  }
}

/// The program's own output may come first.
void read_text_profile(TextStream& stream, Recording& recording) {
  ProfileLines lines(stream, recording);
  const CsvFormat* csv = nullptr;
  std::string_view advice;
  const bool is_ncu = read_ncu_text(lines, [&] {
    advice = advice.empty() ? advice_for(lines.text) : advice;
    csv = csv_format_of(lines.text);
    return csv != nullptr;
  });
  if (csv != nullptr) {
    CsvRows rows(lines.text, &lines);
    csv->read(rows, recording);
  } else if (!is_ncu) {
    throw ReadError("unknown_format", std::string(advice.empty() ? not_a_profile : advice));
  }
}

} // namespace

bool looks_like_profile(const Blob& data, const std::string& name) {
  const TextStream stream(data);
  const std::string_view head = stream.held();
  if (starts_as_json(head)) {
    return contains_any(
        head, {"\"traceEvents\"", "\"deviceProperties\"", "\"ph\":", "\"rocprofiler-sdk-tool\""});
  }
  if (head.starts_with(database_magic) || container_error(head, name)) {
    return true;
  }
  return !contains_any(head, {"\0"sv, "ptxas info", "Function Name:"}) &&
         (contains_any(head,
                       {"==PROF==", "Registers Per Thread", "launch__registers_per_thread"}) ||
          !advice_for(head).empty() || std::ranges::any_of(split(head, '\n'), csv_format_of));
}

Recording read_profile(const Blob& data, const std::string& name, bool on_disk) {
  TextStream stream(data);
  const std::string_view head = stream.held();
  Recording recording;
  if (head.empty()) {
    throw ReadError("empty", "the file is empty");
  }
  if (head.starts_with(database_magic)) {
    const bool direct = on_disk && !stream.compressed();
    if (direct && os::status_of(name + "-wal").size > 0) {
      throw ReadError("truncated", "some of this database is still in the -wal file beside it; let "
                                   "the profiler finish, or open it once with sqlite3");
    }
    read_database(*open_database(direct ? name : "", data.size(), stream), recording);
  } else if (starts_as_json(head)) {
    read_json_profile(stream, recording);
  } else if (const std::optional<ReadError> error = container_error(head, name)) {
    throw ReadError(*error);
  } else if (is_lfs_pointer(Bytes(head))) {
    throw ReadError("unknown_format", about_lfs_pointer);
  } else if (contains(head.substr(0, 512), "\0"sv)) {
    throw ReadError("unknown_format", std::string(not_a_profile) + ". Binaries go after --code");
  } else {
    read_text_profile(stream, recording);
  }
  recording.finish();
  if (recording.launches().empty() && is_complete(recording.diagnostics)) {
    throw ReadError("no_kernels",
                    "this profile has no kernel launches" +
                        (recording.when_empty.empty() ? "" : "; " + recording.when_empty));
  }
  if (on_disk && recording.vendor == Vendor::amd && recording.devices.empty()) {
    read_rocprof_agents(name, recording);
  }
  return recording;
}

} // namespace warpfit::detail
