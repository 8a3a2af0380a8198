#include "supervisor/output/keras.h"

#include "supervisor/output/key_values.h"
#include "supervisor/output/scanning.h"

namespace trainingjob::output {

bool readKerasBar(std::string_view text, Reading& reading) {
  constexpr std::string_view kHeavyLine = "\xe2\x94\x81";
  takeSpaces(text);
  const auto done = takeCount(text);
  if (!done || !take(text, "/")) return false;
  const auto total = takeCount(text);
  if (total) {
    const bool drawn = take(text, " [=") || take(text, " [>") || take(text, " [.") ||
                       (at(text, 0) == ' ' && text.substr(1).starts_with(kHeavyLine));
    if (!drawn && !(take(text, " - ") && takeCount(text) && take(text, "s"))) return false;
  } else if (!take(text, "Unknown")) {
    return false;
  }
  readKeyValues(text, reading);
  reading.step = Count{*done, total.value_or(0)};
  return true;
}

void KerasEpoch::begin(Count epoch) {
  epoch_ = epoch;
  length_ = 0;
}

std::optional<Count> KerasEpoch::claim(const Reading& bar, bool endsInNewline) {
  const auto epoch = epoch_;
  if (!epoch || bar.metrics.empty() || (length_ != 0 && bar.step->total != length_)) return std::nullopt;
  length_ = bar.step->total;
  if (bar.step->finished() && endsInNewline) epoch_.reset();
  return epoch;
}

}  // namespace trainingjob::output
