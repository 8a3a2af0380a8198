#pragma once

#include <set>
#include <string>
#include <string_view>

namespace trainingjob {

inline constexpr int kMaxReplicas = 10'000;

// Replica indexes, stored as ranges: "0-3,7".
using IndexSet = std::set<int>;

std::string formatIndexes(const IndexSet& indexes);
IndexSet parseIndexes(std::string_view text);

}  // namespace trainingjob
