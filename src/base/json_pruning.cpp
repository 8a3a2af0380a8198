#include "base/json_pruning.h"

#include <algorithm>

namespace trainingjob {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

// Of the quote that closes the string which opens at `at`.
std::size_t endOfString(std::string_view json, std::size_t at) {
  for (++at; at < json.size(); ++at) {
    if (json[at] == '"') return at;
    if (json[at] == '\\') ++at;
  }
  return kNone;
}

// Of the bracket that closes the array which opens at `at`.
std::size_t endOfArray(std::string_view json, std::size_t at) {
  for (int depth = 0; at < json.size(); ++at) {
    if (json[at] == '"') at = endOfString(json, at);
    if (at == kNone) break;
    if (json[at] == '[') ++depth;
    if (json[at] == ']' && --depth == 0) return at;
  }
  return kNone;
}

}  // namespace

std::string withEmptyArrays(std::string_view json, std::initializer_list<std::string_view> keys) {
  std::string pruned;
  std::size_t copied = 0;
  for (std::size_t at = json.find('"'); at != kNone; at = json.find('"', at + 1)) {
    const std::size_t start = at + 1;
    at = endOfString(json, at);
    if (at == kNone) break;
    if (json.substr(at + 1, 2) != ":[" || std::ranges::count(keys, json.substr(start, at - start)) == 0) continue;
    const std::size_t open = at + 2;
    at = endOfArray(json, open);
    if (at == kNone) break;
    pruned += json.substr(copied, open + 1 - copied);
    copied = at;
  }
  return pruned += json.substr(copied);
}

}  // namespace trainingjob
