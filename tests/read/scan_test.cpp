#include "common/support.hpp"
#include "read/nvidia_builders.hpp"
#include "read/scheduler.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <thread>

#include <sys/stat.h>
#include <unistd.h>

namespace warpfit::test::nvidia {
namespace {

using detail::Sink;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

/// Entries of many sizes, so that the order of work is far from the order of the file.
std::string many_fatbins(int count) {
  std::string bytes;
  for (int index = 0; index < count; ++index) {
    const std::string code = cubin({.kernels = {{.name = "k" + std::to_string(index),
                                                 .code_bytes = std::size_t(index) * 7919 % 500}}});
    bytes += fatbin(entry(code, 80) + entry(index % 50 == 7 ? "damaged" : code, 86, Stored::zstd));
  }
  return bytes;
}

void run_task(Sink::Task task, const ScanOptions& options) {
  detail::run_tasks(options, std::move(task));
}

TEST(Scan, TheResultDoesNotDependOnTheThreads) {
  const std::string code = many_fatbins(300);
  const std::string bytes = host_elf({{".rodata", code}, {".nv_fatbin", code}});
  const Scan alone = scan_bytes(bytes, {.jobs = 1});
  ASSERT_EQ(alone.kernels.size(), 2U * (600 - 6));
  EXPECT_EQ(alone.kernels.front().name, "k0");
  EXPECT_EQ(alone.kernels.back().name, "k299");
  for (const int jobs : {0, 2, 7, 64}) {
    EXPECT_EQ(describe(scan_bytes(bytes, {.jobs = jobs})), describe(alone)) << jobs;
  }
}

TEST(Scan, EachBadInputGetsOneErrorAndTheRestAreRead) {
  const TempDir folder;
  const std::vector<Input> inputs = {{folder.path("missing")},
                                     {folder.write("empty", "")},
                                     {folder.write("good", cubin_of("good"))},
                                     {folder.write("foreign", "\x89PNG")},
                                     {folder.write("k.cu", "__global__ void k() {}\n")},
                                     {folder.write("k.gz", "\x1f\x8b\x08")},
                                     {folder.write("cut", cubin().substr(0, 100))}};
  const Scan result = scan(inputs);
  EXPECT_FALSE(result.complete);
  EXPECT_THAT(kernel_names(result), ElementsAre("good"));
  EXPECT_THAT(errors(result),
              ElementsAre(StartsWith("not_found: cannot open"), "empty: the file is empty",
                          StartsWith("unknown_format: not a format"), HasSubstr("compile it first"),
                          StartsWith("damaged: damaged gzip"), StartsWith("damaged: cut short")));
  EXPECT_EQ(result.diagnostics.back().file, folder.path("cut"));
}

TEST(Scan, ATarFileIsNotMistakenForTheLogInIt) {
  const std::string header = std::string(512, '\0').replace(257, 5, "ustar");
  const Scan scan = scan_bytes(header + read_file(fixture_path("nvidia/demo.fatbin.txt")));
  EXPECT_THAT(kernel_names(scan), ElementsAre());
  EXPECT_THAT(errors(scan), testing::Contains(HasSubstr("tar archive")));
}

TEST(Scan, NoInputIsAnEmptyAndCompleteScan) { EXPECT_TRUE(scan({}).complete); }

#ifndef _WIN32
TEST(Scan, APipeIsReadToItsEnd) {
  const TempDir folder;
  const std::string path = folder.path("pipe");
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  const std::string bytes = cubin({.kernels = {{.name = "piped", .code_bytes = 3 << 20}}});
  const std::jthread writer([&] { folder.write("pipe", bytes); });
  EXPECT_THAT(kernel_names(scan_path(path)), ElementsAre("piped"));
}

TEST(Scan, AnEndlessDeviceIsRefused) {
  EXPECT_THAT(errors(scan_path("/dev/zero")), ElementsAre(HasSubstr("a device, not a file")));
}
#endif

TEST(Scan, AFileThatShrinksIsOneError) {
  const TempDir folder;
  const std::string path = folder.write("shrinks", many_fatbins(6));
  const auto shrink_on_last = [&, units = 0](const CodeUnit&) mutable {
    if (++units == 6) {
      EXPECT_EQ(truncate(path.c_str(), 100), 0);
    }
    return std::vector{true, true};
  };
  const Scan scan = scan_path(path, {.jobs = 1, .select = shrink_on_last});
  EXPECT_FALSE(scan.complete);
  EXPECT_THAT(errors(scan), ElementsAre("unreadable: the file shrank while it was being read"));
}

TEST(Scan, ProgressRisesToItsTotal) {
  std::vector<std::pair<Count, Count>> calls;
  scan_bytes(many_fatbins(40), {.jobs = 4, .progress = [&](Count done, Count total) {
                                  calls.emplace_back(done, total);
                                }});
  ASSERT_GT(calls.size(), 40U);
  EXPECT_TRUE(std::ranges::is_sorted(calls));
  EXPECT_LT(calls.front().first, calls.front().second / 2);
  EXPECT_EQ(calls.back().first, calls.back().second);
}

TEST(Scan, ACallbackCanEndItByThrowing) {
  struct Cancelled {};
  for (const int jobs : {1, 4}) {
    EXPECT_THROW(scan_bytes(many_fatbins(20),
                            {.jobs = jobs, .progress = [](Count, Count) { throw Cancelled(); }}),
                 Cancelled);
  }
}

TEST(Scan, AFailedCompileIsAnError) {
  const Scan scan = scan_bytes(
      fatbin(entry("text", 80, Stored::lz4, 1)),
      {.select = [](const CodeUnit&) { return std::vector{true}; },
       .compile_ptx = [](auto, auto&) -> std::vector<Kernel> { throw Error("ptxas failed"); }});
  EXPECT_THAT(errors(scan), ElementsAre("ptx_not_compiled: sm_80 PTX at offset 16: ptxas failed"));
}

TEST(Scan, EachCubinCanBeInspected) {
  const std::string code = cubin_of("k");
  int calls = 0;
  const auto inspect = [&](std::span<const std::byte> binary, std::span<const Kernel> kernels) {
    EXPECT_TRUE(std::string_view(reinterpret_cast<const char*>(binary.data()), binary.size()) ==
                code);
    EXPECT_EQ(kernels.front().arch + ' ' + kernels.front().file, "sm_80 input");
    ++calls;
    throw Error("not loaded");
  };
  for (const std::string& bytes :
       {code, fatbin(entry(code, 80, Stored::lz4)), host_elf({{".data", zstd(code)}})}) {
    const Scan scan = scan_bytes(bytes, {.jobs = 1, .inspect_binary = inspect});
    EXPECT_THAT(kernel_names(scan), ElementsAre("k"));
    EXPECT_THAT(errors(scan), ElementsAre(HasSubstr("not loaded")));
  }
  EXPECT_EQ(calls, 3);
}

/// The order in which one thread runs four tasks. A second thread is kept waiting meanwhile.
std::string order_of_tasks(int jobs) {
  std::string order;
  std::promise<void> all_ran;
  const auto note = [&](char letter) {
    order += letter;
    if (order.size() == 4) {
      all_ran.set_value();
    }
  };
  run_task(
      [&](Sink& sink) {
        sink.defer("", 10, [&](Sink&) { note('a'); });
        sink.defer("", 20, [&](Sink& inner) {
          note('b');
          inner.defer("", 1, [&](Sink&) { note('c'); });
          inner.defer("", 2, [&](Sink&) { note('d'); });
        });
        sink.defer("", 30, [&](Sink&) { all_ran.get_future().wait_for(std::chrono::minutes(1)); });
      },
      {.jobs = jobs});
  return order;
}

TEST(Scheduler, FinishesOneTasksChildrenFirstAndTheDearestFirst) {
  EXPECT_EQ(order_of_tasks(2), "bdca");
}

TEST(Scheduler, OneThreadTakesTasksAsTheyCame) { EXPECT_EQ(order_of_tasks(1), "abcd"); }

TEST(Scheduler, HoldsAtMostTwiceTheLargestClaim) {
  constexpr std::uint64_t claim = 1ULL << 30U;
  std::atomic<int> held = 0;
  std::atomic<int> finished = 0;
  const auto child = [&](Sink&) {
    std::this_thread::yield();
    EXPECT_LE(held--, 2);
    ++finished;
  };
  run_task(
      [&](Sink& sink) {
        for (int member = 0; member < 200; ++member) {
          const auto open = [&](Sink& inner) {
            EXPECT_LE(++held, 2);
            std::this_thread::yield();
            inner.defer("", 1, child);
          };
          sink.defer("", 1, open, claim);
        }
      },
      {.jobs = 16});
  EXPECT_EQ(finished, 200);
}

} // namespace
} // namespace warpfit::test::nvidia
