#include <algorithm>
#include <chrono>
#include <csignal>
#include <fstream>
#include <iomanip>
#include <set>
#include <sstream>
#include <thread>

#include "common/statistics.hpp"
#include "common/timer.hpp"
#include "support/catch.hpp"
#include "sweep/json.hpp"
#include "sweep/measure.hpp"
#include "sweep/progress.hpp"
#include "sweep/results_file.hpp"
#include "sweep/tables.hpp"

namespace lanewise::bench {
namespace {

const Machine server{.cpu = "server",
                     .caches = {48 * kib, 2 * mib, 105 * mib},
                     .memory = 64 * kib * mib,
                     .threads = 6,
                     .tier = "avx2",
                     .tiers = {"scalar", "avx2"}};

std::set<std::string> names_in(Preset preset, const std::string& part = "") {
  const auto wanted = [&](const std::string& name) { return name.find(part) != name.npos; };
  std::set<std::string> names;
  for (const Row& row : plan(preset, server, server.largest_working_set(), wanted).rows) {
    REQUIRE(names.insert(row.name()).second);
  }
  return names;
}

/// Makes a workload's call change a bit of its first output element.
void corrupt(Workload& work, const Array& output) {
  work.run = [right = work.run, output](Index calls) {
    const int turn = right(calls);
    output.data[bytes_of(output.dtype, 1) - 1] ^= std::byte{0x40};
    return turn;
  };
}

TEST_CASE("every case passes its check, which sees a fault in any output") {
  Inputs inputs;
  for (const Case& one : all_cases()) {
    for (const DType dtype : one.dtypes) {
      INFO(one.name << ' ' << name_of(dtype));
      const Workload work = one.workload(inputs, dtype, 4096);
      CHECK(work.verify());

      for (const Array& output : work.out) {
        Workload faulty = work;
        corrupt(faulty, output);
        CHECK_FALSE(faulty.verify());
      }
      Workload idle = work;
      idle.run = repeating([] {});
      CHECK_FALSE(idle.verify());
    }
  }
}

TEST_CASE("masks have their density, and take turns") {
  Inputs inputs;
  for (const char* name : {"compress", "compress_by_bits"}) {
    for (const Density& density : densities) {
      INFO(name << ' ' << density.name);
      const Workload work = case_named(name).workload(inputs, DType::f32, 65536, density);
      const double share = static_cast<double>(work.masks.mean_count()) / 65536;
      CHECK(share == Catch::Approx(density.share).epsilon(0.3));
      const int first = work.run(1);
      CHECK(work.masks.arrays[work.run(1)].data != work.masks.arrays[first].data);
      CHECK(work.verify());
    }
  }
}

TEST_CASE("bytes are logical reads plus writes") {
  const auto bytes = [](const char* name) {
    return case_named(name).bytes_per_element(DType::f32);
  };
  CHECK(bytes("reverse") == 8);
  CHECK(bytes("minimum4_winner") == 21);
  CHECK(bytes("compress") == Catch::Approx(1 + 4 + 2).epsilon(0.01));
  CHECK(bytes("expand") == Catch::Approx(1 + 1 + 2 + 4).epsilon(0.01));
}

TEST_CASE("streams hold what a job must move, once") {
  Inputs inputs;
  // Per element of f32: bytes read, and bytes written.
  const auto check = [&](const char* name, double read, double written) {
    INFO(name);
    const Workload work = case_named(name).workload(inputs, DType::f32, 65536);
    double reads = 0, writes = 0;
    for (const Stream& stream : work.streams(0)) {
      const double bytes = static_cast<double>(stream.bytes) / static_cast<double>(work.elements);
      reads += stream.is_read ? bytes : 0;
      writes += stream.is_written ? bytes : 0;
    }
    CHECK(reads == Catch::Approx(read).epsilon(0.01));
    CHECK(writes == Catch::Approx(written).epsilon(0.01));
  };
  check("compress", 4 + 1, 2);
  check("expand", 2 + 1, 4);
  check("route4", 4 + 1, 16);
  check("masked_copy", 2 + 1 + 4, 4);
  check("masked_fill_in_place", 0.125 + 4, 4);
  check("where_rgba", 8 + 0.25, 4);
  check("copy_strided", 8, 4);
  check("causal_mask", 2, 4);
}

TEST_CASE("a threaded copy covers every byte") {
  Inputs inputs;
  for (const int threads : {1, 2, 7})
    CHECK(copy_workload(inputs, DType::u8, 1001, threads).verify());
}

TEST_CASE("working sets are labelled, and end past four times the last cache") {
  CHECK(server.level_of(48 * kib) == "L1");
  CHECK(server.level_of(64 * kib) == "L2");
  CHECK(server.level_of(128 * mib) == "DRAM");
  CHECK(server.largest_working_set() == 512 * mib);
  Machine small = server;
  small.memory = 2 * kib * mib;
  CHECK(small.largest_working_set() == 256 * mib);
  Machine with_hidden_cache = server;
  with_hidden_cache.caches = {128 * kib, 12 * mib};
  with_hidden_cache.unreported_cache = 48 * mib;
  CHECK(with_hidden_cache.largest_working_set() == 256 * mib);
}

TEST_CASE("rows keep their names, and the full preset holds the short one") {
  const auto brief = names_in(Preset::short_run), full = names_in(Preset::full_run);
  CHECK(std::includes(full.begin(), full.end(), brief.begin(), brief.end()));
  for (const char* name : {"compress/f32/size:16KiB/density:50/isa:scalar/threads:1",
                           "compress_by_bits/f32/size:256KiB/density:0.1/isa:avx2/threads:1",
                           "expand/f32/size:256KiB/density:runs/isa:avx2/threads:1",
                           "reverse/f32/size:512MiB/isa:avx2/threads:6",
                           "memcpy/f32/size:512MiB/isa:libc/threads:4"}) {
    CHECK(brief.contains(name));
  }
  for (const char* name : {"take/", "filter_table/", "sample_filtered/", "where_rgb/"}) {
    CHECK_FALSE(names_in(Preset::short_run, name).empty());
  }
  CHECK(full.contains("count/bit/size:4MiB/isa:scalar/threads:1"));
}

TEST_CASE("the rows of release 0.1.0 are still there") {
  std::vector<std::string> released;
  std::ifstream list(LANEWISE_RELEASE "/bench-rows.txt"), json(LANEWISE_RELEASE "/bench.json");
  for (std::string name; list >> name;) released.push_back(name);
  for (std::string word; json >> word;) {
    if (word == "\"run_name\":") json >> std::quoted(released.emplace_back());
  }
  REQUIRE(released.size() == 152);

  // The file's rows of several threads are at its largest size.
  std::set<std::string> names = names_in(Preset::full_run);
  const auto all = [](const std::string&) { return true; };
  for (const Row& row : plan(Preset::full_run, server, 256 * kib, all).rows)
    names.insert(row.name());
  for (const std::string& name : released) {
    INFO(name);
    CHECK(names.contains(name));
  }
}

TEST_CASE("a filtered row brings its copy") {
  CHECK(names_in(Preset::short_run, "mirror_rgb/u8/size:1MiB/isa:avx2") ==
        std::set<std::string>{"mirror_rgb/u8/size:1MiB/isa:avx2/threads:1",
                              "memcpy/u8/size:1MiB/isa:libc/threads:1"});
}

TEST_CASE("a wrong result is not timed, and fails the run") {
  const Case broken{"broken",
                    [](Workload& work) {
                      case_named("reverse").build(work);
                      corrupt(work, work.out[0]);
                    },
                    {DType::f32}};
  const Row wrong{&broken, DType::f32, 16 * kib, 2048, half_set, "scalar", 1};
  std::ostringstream progress, errors;
  Results results = measure({{wrong.copy(), wrong}}, server, {}, {2, 1e-4, 1}, progress);
  CHECK(results.rows[0].is_right);
  CHECK(results.rows[1].bytes_per_second == 0);
  CHECK(verdict(results, errors) == 1);
  CHECK(errors.str() == "wrong result: broken/f32/size:16KiB/isa:scalar/threads:1\n");

  std::ostringstream json;
  write_json(json, results, server, {}, {2, 1e-4, 1}, "short");
  CHECK(json.str().find("\"error_occurred\": true") != std::string::npos);
  CHECK(json.str().find(wrong.copy().name() + "_median") != std::string::npos);
  CHECK(json.str().find(wrong.name() + "_median") == std::string::npos);
  const SavedRun saved = parse_run("wrong.json", json.str());
  REQUIRE(saved.rows.size() == 2);
  CHECK_FALSE(saved.rows[1].is_right);

  results.rows.pop_back();
  CHECK(verdict(results, errors) == 0);
}

TEST_CASE("a row gets its cycles, and its share of the ceiling for its own streams") {
  const auto wanted = [](const std::string& name) {
    return name == "reverse/f32/size:16KiB/isa:scalar/threads:1";
  };
  std::ostringstream progress;
  const Plan one_row = plan(Preset::short_run, server, 16 * kib, wanted);
  const Results results = measure(one_row, server, {}, {3, 1e-4, 1}, progress);
  const Measurement& row = results.rows.at(1);
  CHECK(row.share_of_ceiling ==
        Catch::Approx(row.bytes_per_second / results.ceilings.at(0)[Mix::copy]));
  CHECK(row.cycles_per_element ==
        Catch::Approx(results.hertz_under("scalar") / row.elements_per_second));
}

TEST_CASE("an interrupted run keeps the rows that it has") {
  const Case interrupting{"interrupting",
                          [](Workload& work) {
                            case_named("reverse").build(work);
                            // Twice, as `timeout` does.
                            std::raise(SIGINT);
                            std::raise(SIGINT);
                          },
                          {DType::f32}};
  const Row late{&interrupting, DType::f32, 64 * kib, 8192, half_set, "scalar", 1};
  const Row early{&case_named("reverse"), DType::f32, 16 * kib, 2048, half_set, "scalar", 1};
  stop_gently_on_signals();
  std::ostringstream progress, json;
  const Results results = measure({{early, late}}, server, {}, {2, 1e-4, 1}, progress);
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
  CHECK(results.signal == SIGINT);
  write_json(json, results, server, {}, {2, 1e-4, 1}, "short");
  const SavedRun saved = parse_run("part.json", json.str());
  CHECK(saved.was_interrupted);
  REQUIRE(saved.rows.size() == 1);
  CHECK(saved.rows[0].name == early.name());
}

TEST_CASE("progress tells the share done and the time left") {
  std::ostringstream out;
  Progress progress(out, true, 8);
  progress.begin("latency");
  progress.advance(2);
  CHECK(out.str().find("25%, about ") != std::string::npos);
  CHECK(out.str().ends_with(" s left: latency"));
}

/// The rows of the short preset, each at 8 GB/s on one thread and at 32 on several.
std::vector<Measurement> steady_run(Index largest) {
  std::vector<Measurement> rows;
  for (const Row& row : plan(Preset::short_run, server, largest, [](auto&) { return true; }).rows) {
    rows.push_back({.row = row, .is_right = true, .times = {1, 1, 1}});
    rows.back().bytes_per_second = row.threads == 1 ? 8e9 : 32e9;
  }
  return rows;
}

TEST_CASE("a score is a geometric mean of fixed rows, with its interval") {
  std::vector<Measurement> rows = steady_run(server.largest_working_set());
  const auto named = [&](const char* name) {
    return std::find_if(rows.begin(), rows.end(),
                        [&](auto& one) { return one.row.name() == name; });
  };
  const auto take = named("take/f32/size:256KiB/isa:avx2/threads:1");
  take->bytes_per_second *= 64;
  take->times = {std::exp(-0.6), 1, std::exp(0.6)};

  const std::vector<Score> scores = scores_of(rows, server);
  REQUIRE(scores.size() == 16);
  CHECK(scores[0].value == Catch::Approx(16));
  CHECK(scores[0].high == Catch::Approx(16 * std::exp(4.303 * 0.1 / std::sqrt(3))));
  CHECK(scores[0].low * scores[0].high == Catch::Approx(16 * 16));
  CHECK(scores[1].value == Catch::Approx(8));
  CHECK(scores[3].low == Catch::Approx(32));
  CHECK(scores[3].rows.at(4) == "take/f32/size:512MiB/isa:avx2/threads:6");

  take->times = {1e-3, 1, 1e3};
  Results results;
  results.rows = rows;
  std::ostringstream printed;
  print_conclusions(results, server, printed);
  CHECK(printed.str().find("16.0 noisy") != std::string::npos);
  CHECK(printed.str().find("32.0 +-0%") != std::string::npos);

  take->is_right = false;
  CHECK(scores_of(rows, server).size() == 15);
  for (const Score& score : scores_of(steady_run(64 * mib), server)) CHECK(score.place == "cache");
}

/// Adds `name` to `log` whenever it is selected. Each call sleeps for a millisecond.
Timer sleeper(char name, std::string& log, double sample_seconds) {
  return {{[name, &log] { log += name; },
           [](Index calls) { std::this_thread::sleep_for(std::chrono::milliseconds(calls)); }},
          sample_seconds};
}

TEST_CASE("a sample is long enough, and gives the time of one call") {
  std::string log;
  Timer timer = sleeper('a', log, 0.004);
  timer.sample();
  CHECK(timer.estimate() * timer.calls_per_sample() >= 0.004);
  CHECK(timer.calls_per_sample() <= 4);
  CHECK(timer.times().at(0) >= 0.001);
}

TEST_CASE("a sample's CPU time comes from the contender's clock") {
  double seconds = 0;
  Timer timer({.select = [] {},
               .run = [&](Index calls) { seconds += 3 * calls; },
               .cpu_clock = [&] { return seconds; }},
              0);
  timer.sample();
  CHECK(timer.cpu_times() == std::vector{3.0});
}

TEST_CASE("each round samples every timer once, in a changing order") {
  std::string log;
  std::vector<Timer> timers{sleeper('a', log, 0), sleeper('b', log, 0), sleeper('c', log, 0)};
  log.clear();
  interleave(timers, {.count = 6});
  REQUIRE(log.size() == 18);
  std::set<std::string> orders;
  for (std::size_t start = 0; start < log.size(); start += 3) orders.insert(log.substr(start, 3));
  CHECK(orders.size() > 1);
  for (const std::string& order : orders) {
    CHECK(std::is_permutation(order.begin(), order.end(), "abc"));
  }
}

TEST_CASE("slow rounds stop after a third") {
  std::string log;
  Timer timer = sleeper('a', log, 0);
  interleave({&timer, 1}, {.count = 9, .seconds = 0.001});
  CHECK(timer.times().size() == 3);
}

TEST_CASE("one disturbed repetition moves neither median nor spread") {
  CHECK(median({11, 9, 10, 500, 8}) == 10);
  CHECK(spread({11, 9, 10, 500, 8}) == Catch::Approx(0.2));
  CHECK(median({1, 2}) == 1.5);
}

TEST_CASE("Student's t agrees with its tables") {
  CHECK(t_95(4) == Catch::Approx(2.776));
  CHECK(t_95(5) == Catch::Approx(2.571).epsilon(0.01));
  CHECK(t_95(30) == Catch::Approx(2.042).epsilon(0.001));
}

TEST_CASE("many indices do not repeat, or take would never leave the cache") {
  Inputs inputs;
  const Array indices = inputs.indices(DType::i32, 256 * kib, 256 * kib);
  const std::set<int> distinct(indices.as<int>(), indices.as<int>() + indices.size);
  CHECK(std::ssize(distinct) > indices.size / 2);
}

TEST_CASE("threads share an array only if their parts of it line up") {
  Inputs alone, team(default_seed, 2);
  for (Inputs* inputs : {&alone, &team}) {
    const Array whole = inputs->numbers(DType::u8, mib, 0);
    CHECK(inputs->numbers(DType::u8, mib - kib, 0).data == whole.data);
    const Array half = inputs->numbers(DType::u8, mib / 2, 0);
    CHECK((half.data == whole.data) == (inputs == &alone));
    CHECK(half.holds([&](Index i) { return whole[i]; }));
  }
}

}  // namespace
}  // namespace lanewise::bench
