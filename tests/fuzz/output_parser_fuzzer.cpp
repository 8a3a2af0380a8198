#include <algorithm>
#include <bit>
#include <cstdint>
#include <random>

#include "require.h"
#include "supervisor/output/output_parser.h"

namespace trainingjob {
namespace {

// By their bits, since NaN equals nothing.
bool sameMetric(const std::pair<const std::string, double>& a, const std::pair<const std::string, double>& b) {
  return a.first == b.first && std::bit_cast<std::uint64_t>(a.second) == std::bit_cast<std::uint64_t>(b.second);
}

void check(std::string_view bytes, const Pattern& pattern) {
  OutputParser whole(pattern);
  whole.feed(Stream::Output, bytes);

  OutputParser pieces(pattern);
  std::minstd_rand random(bytes.size());
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, 1 + random() % 16);
    pieces.feed(Stream::Output, piece);
    bytes.remove_prefix(piece.size());
  }

  const ParsedProgress& a = whole.progress();
  const ParsedProgress& b = pieces.progress();
  require(a.step == b.step && a.totalSteps == b.totalSteps && a.steps == b.steps && a.moves == b.moves);
  require(a.lastError == b.lastError && std::ranges::equal(a.metrics, b.metrics, sameMetric));
  require(a.metrics.size() <= 32 && a.steps <= a.moves && a.step.value_or(0) >= 0);
  require(!a.totalSteps || (a.step && *a.step <= *a.totalSteps));
}

}  // namespace
}  // namespace trainingjob

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const trainingjob::Pattern kCustom(R"(@(?P<step>\d+)(/(?P<total>\d+))? ?(?P<score>\S*))");
  trainingjob::check({reinterpret_cast<const char*>(data), size}, size % 4 == 0 ? kCustom : trainingjob::Pattern());
  return 0;
}
