#include "supervisor/observer/output_reader.h"

#include <algorithm>

#include "diagnosis/exit_diagnosis.h"

namespace trainingjob {

bool OutputReader::catchUp() {
  // In this order, so that output which came before an error is read before it.
  const std::uint64_t errorEnd = shared_.streams[1].written();
  const std::uint64_t outputEnd = shared_.streams[0].written();
  if (positions_ == std::array{outputEnd, errorEnd}) return false;
  read(Stream::Output, outputEnd);
  read(Stream::Error, errorEnd);
  return true;
}

void OutputReader::skipToEnd() {
  positions_ = {shared_.streams[0].written(), shared_.streams[1].written()};
  parser_.skip(Stream::Output);
  parser_.skip(Stream::Error);
}

void OutputReader::read(Stream stream, std::uint64_t end) {
  // How long output may have waited before it was in a ring.
  constexpr Duration kRelayDelay = kRelayNap + 25ms;
  const auto index = static_cast<std::size_t>(stream);
  for (std::uint64_t& position = positions_.at(index); position < end;) {
    const Ring::Batch batch = shared_.streams.at(index).batchAt(position);
    const std::size_t length = std::min<std::uint64_t>(std::min(end, batch.end) - position, kMaxLogBytes);
    if (!shared_.streams.at(index).read(position, length, block_)) {
      parser_.skip(stream);
      position = std::max(position + length, end - std::min<std::uint64_t>(end, kMaxLogBytes));
      continue;
    }
    position += length;
    const std::uint64_t steps = progress().steps, finiteReadings = progress().numbers.finiteReadings();
    parser_.feed(stream, block_);
    if (progress().steps != steps) lastStepNotBefore_ = std::max(lastStepNotBefore_, batch.notBefore - kRelayDelay);
    if (progress().numbers.finiteReadings() != finiteReadings)
      lastFiniteNotBefore_ = std::max(lastFiniteNotBefore_, batch.notBefore - kRelayDelay);
    // A progress bar leaves its line open, and the other stream's words are no part of it.
    if (std::exchange(lastStream_, stream) != stream && !tail_.ends_with('\n')) tail_ += '\n';
    tail_ += block_;
    if (tail_.size() > 2 * kMaxLogBytes) tail_.erase(0, tail_.size() - kMaxLogBytes);
  }
}

}  // namespace trainingjob
