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

  for (std::uint64_t seed = *first; seed < *first + *count; ++seed) {
    try {
      simulation::run(seed);
    } catch (const simulation::Violation& violation) {
      fmt::print("With seed {}, {}.\n", seed, violation.what);
      return 1;
    }
  }
  fmt::print("Every promise held in {} seeds from {}.\n", *count, *first);
}
