#include <spdlog/spdlog.h>

#include <map>
#include <vector>

#include "referee.h"
#include "run.h"

namespace {

constexpr std::size_t kMaxSeedsNamed = 5;

}  // namespace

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

  std::map<std::string, std::vector<std::uint64_t>> seedsByViolation;
  for (std::uint64_t seed = *first; seed < *first + *count; ++seed) {
    try {
      simulation::run(seed);
    } catch (const simulation::Violation& violation) {
      seedsByViolation[violation.what()].push_back(seed);
    }
  }
  for (const auto& [violation, seeds] : seedsByViolation) {
    fmt::print("In {} of {} seeds, {}. Replay one of", seeds.size(), *count, violation);
    for (std::size_t i = 0; i < std::min(seeds.size(), kMaxSeedsNamed); ++i) fmt::print(" {}", seeds[i]);
    fmt::print("\n");
  }
  if (seedsByViolation.empty()) fmt::print("Every promise held in {} seeds.\n", *count);
  return seedsByViolation.empty() ? 0 : 1;
}
