#include "supervisor/ray/blame.h"

#include <re2/re2.h>

#include <ranges>

#include "base/text.h"

namespace trainingjob::ray {
namespace {

// Ray's exception names the node. Ray Train's does not, but the worker has logged the same error behind its prefix.
std::string addressOfFailure(std::string_view output, std::string_view error) {
  static const RE2 kPrefix(R"(^\([\w .]*pid=\d+(?:, ip=([^,)]+))?)", RE2::Latin1);
  static const RE2 kNamed(R"((?i)\bip(?:=|: )([\da-f.:]*[\da-f]))", RE2::Latin1);
  const auto lines = split(output, '\n');
  std::string address;
  for (const std::string_view line : lines | std::views::reverse) {
    if (address.empty() && !line.starts_with('(')) RE2::PartialMatch(line, kNamed, &address);
    if (!line.starts_with("Traceback (most recent call last)")) continue;
    if (!address.empty()) return address;
    break;
  }
  address.clear();
  for (const std::string_view line : lines | std::views::reverse) {
    if (contains(line, error) && !line.starts_with("(TrainController") && RE2::PartialMatch(line, kPrefix, &address))
      break;
  }
  return address;
}

}  // namespace

std::string hostOfFailedActor(std::string_view output, std::string_view error, std::string_view nodes) {
  const std::string address = addressOfFailure(output, error) + " ";
  std::string host;
  for (const std::string_view node : split(nodes, '\n')) {
    if (node.starts_with(address)) host = node.substr(address.size());
  }
  return host;
}

}  // namespace trainingjob::ray
