#pragma once

#include <cstdint>
#include <map>
#include <string_view>

namespace trainingjob::simulation {

// A promise says little if its story never happens, or if it is mostly excused. So both are counted.
struct Tally {
  std::map<std::string_view, std::uint64_t> stories{{"restarts", 0},
                                                    {"restarts in place", 0},
                                                    {"restarts in place with some new pods", 0},
                                                    {"spares that took a rank", 0},
                                                    {"pods given up with default settings", 0},
                                                    {"stalls", 0},
                                                    {"hardware faults", 0},
                                                    {"full /dev/shm", 0},
                                                    {"torn saves", 0},
                                                    {"lost shards", 0},
                                                    {"saves put back", 0},
                                                    {"runs for which a scan changed the save", 0},
                                                    {"jobs failed on existing saves", 0},
                                                    {"jobs failed on torn saves", 0},
                                                    {"first chiefs that were made again after they had saved", 0},
                                                    {"jobs shrunk", 0},
                                                    {"jobs grown", 0}};
  std::map<std::string_view, std::uint64_t> excuses;
};

}  // namespace trainingjob::simulation
