#include "api/index_set.h"

#include <algorithm>

#include "base/text.h"

namespace trainingjob {

std::string formatIndexes(const IndexSet& indexes) {
  std::string text;
  for (auto next = indexes.begin(); next != indexes.end();) {
    const int first = *next;
    int last = first;
    for (++next; next != indexes.end() && *next == last + 1; ++next) ++last;
    if (!text.empty()) text += ',';
    text += std::to_string(first);
    if (last != first) text += "-" + std::to_string(last);
  }
  return text;
}

IndexSet parseIndexes(std::string_view text) {
  IndexSet indexes;
  for (const std::string_view range : split(text, ',')) {
    const auto ends = split(range, '-');
    if (ends.empty()) continue;
    const int last = std::min(parseNumber<int>(ends.back()).value_or(-1), kMaxReplicas - 1);
    for (int index = parseNumber<int>(ends.front()).value_or(kMaxReplicas); index <= last; ++index) {
      indexes.insert(indexes.end(), index);
    }
  }
  return indexes;
}

}  // namespace trainingjob
