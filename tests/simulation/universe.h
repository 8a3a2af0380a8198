#pragma once

#include <spdlog/spdlog.h>

#include <random>

#include "support/manual_loop.h"

namespace trainingjob::simulation {

// The clock and the dice that all parts of one run share. Nothing else is left to chance, so a seed replays.
class Universe {
 public:
  explicit Universe(std::uint64_t seed) : random_(seed) {}

  int upTo(int most) { return static_cast<int>(random_() % (most + 1)); }
  bool chance(int percent) { return upTo(99) < percent; }
  Duration between(Duration least, Duration most) {
    return least + Duration(upTo(static_cast<int>((most - least).count())));
  }
  // Half of the runs do without each kind of fault, so that the others are not drowned out.
  int faultRate(int mostPercent) { return chance(50) ? 1 + upTo(mostPercent - 1) : 0; }
  bool fault(int percent) { return !calm && chance(percent); }

  template <class... Arguments>
  void tell(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    if (!spdlog::should_log(spdlog::level::info)) return;
    spdlog::info("{} {}", formatMicroTime(loop.now()).substr(11, 12),
                 fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  kube::ManualLoop loop;
  bool calm = false;  // the faults are over

 private:
  std::mt19937_64 random_;
};

}  // namespace trainingjob::simulation
