#include <spdlog/spdlog.h>

#include "referee.h"
#include "run.h"

int main(int argc, char** argv) {
  using namespace trainingjob;
  const auto first = parseNumber<std::uint64_t>(argc > 1 ? argv[1] : "");
  const auto count = parseNumber<std::uint64_t>(argc > 2 ? argv[2] : "1");
  if (!first || !count || argc > 3) {
    fmt::print(stderr,
               "Usage: simulation FIRST_SEED COUNT   runs that many seeds\n"
               "       simulation SEED               replays one, and tells what happens\n");
    return 2;
  }
  spdlog::set_pattern("%v");
  spdlog::set_level(argc == 2 ? spdlog::level::info : spdlog::level::err);

  // Several, to show whether a fault is rare and whether it hides others.
  constexpr int kMostViolationsShown = 20;
  simulation::Tally tally;
  int violations = 0;
  for (std::uint64_t seed = *first; seed < *first + *count && violations < kMostViolationsShown; ++seed) {
    try {
      simulation::run(seed, tally);
    } catch (const simulation::Violation& violation) {
      fmt::print("With seed {}, {}.\n", seed, violation.what);
      ++violations;
    }
  }
  for (const auto& [story, times] : tally.stories) fmt::print("{:9} {}\n", times, story);
  for (const auto& [excuse, times] : tally.excuses) fmt::print("{:9} excused: {}\n", times, excuse);
  if (violations > 0) return 1;
  constexpr std::uint64_t kSeedsForEveryStory = 4000;
  const bool lacksAStory = std::ranges::any_of(tally.stories, [](const auto& entry) { return entry.second == 0; });
  if (*count >= kSeedsForEveryStory && lacksAStory) {
    fmt::print("One of these never happened, so its promises were not tested.\n");
    return 1;
  }
  fmt::print("Every promise held in {} seeds from {}.\n", *count, *first);
}
