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
  fmt::print(
      "Restarts: {}. In place: {}, of which {} with some new pods. Stalls: {}. Hardware faults: {}. Full /dev/shm: "
      "{}.\n",
      tally.restarts, tally.inPlace, tally.partlyInPlace, tally.stalls, tally.hardwareFaults, tally.fullSharedMemory);
  fmt::print("Torn saves: {}. Runs for which a look changed the save: {}. Fall-backs: {}.\n", tally.tornSaves,
             tally.rescuedByALook, tally.fallbacks);
  fmt::print("Lost shards: {}. Saves put back: {}. Jobs that failed on existing saves: {}, and on torn ones: {}.\n",
             tally.lostShards, tally.restoredSaves, tally.refusedFolders, tally.failedOnTornSaves);
  fmt::print("Jobs shrank {} times, and grew {} times.\n", tally.shrunk, tally.grown);
  if (violations > 0) return 1;
  constexpr std::uint64_t kSeedsForEveryStory = 4000;
  const auto rarest =
      std::min({tally.inPlace, tally.partlyInPlace, tally.stalls, tally.hardwareFaults, tally.fullSharedMemory,
                tally.tornSaves, tally.rescuedByALook, tally.fallbacks, tally.shrunk, tally.grown, tally.lostShards,
                tally.restoredSaves, tally.refusedFolders, tally.failedOnTornSaves});
  if (*count >= kSeedsForEveryStory && rarest == 0) {
    fmt::print("One of these never happened, so its promises were not tested.\n");
    return 1;
  }
  fmt::print("Every promise held in {} seeds from {}.\n", *count, *first);
}
