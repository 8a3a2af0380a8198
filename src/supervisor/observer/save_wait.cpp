#include "supervisor/observer/save_wait.h"

#include <algorithm>

#include "api/timing.h"
#include "supervisor/observer/open_saves.h"

namespace trainingjob {
namespace {

constexpr Duration kOpenFilesInterval = 200ms;
constexpr Duration kLongestScanWait = 500ms;
constexpr Duration kLongestPauseInTheBackground = 2s;
// More than a process prints in that time.
constexpr std::int64_t kSmallestGrowth = std::int64_t{64} * 1024;

}  // namespace

void SaveWait::begin(std::string directory) {
  directory_ = std::move(directory);
  askedAt_ = grewAt_ = steadyNow();
  if (!firstAskedAt_ || state_ == State::Done) firstAskedAt_ = askedAt_;
  grewMuchAt_ = wallNow();
  state_ = State::Unsure;
  filesWereClosed_ = false;
  scanner_.followGrowingSave();
}

SaveWait::State SaveWait::update(Time lastStep) {
  if (state_ == State::Unsure || state_ == State::Saving) state_ = evaluate(lastStep);
  return state_;
}

bool SaveWait::seesSave() {
  if (state_ == State::NotAsked || state_ == State::Unsure) return false;
  if (since(askedProcessesAt_) >= kOpenFilesInterval) {
    askedProcessesAt_ = steadyNow();
    if (!std::ranges::includes(leftOpen_, findOpenSaves(directory_).paths)) sawFileAt_ = askedProcessesAt_;
  }
  return state_ == State::Saving || since(sawFileAt_) < kLongestPauseInTheBackground || scanner_.seesSaveUnderWay();
}

SaveWait::State SaveWait::evaluate(Time lastStep) {
  const OpenSaves open = filesWereClosed_ ? OpenSaves{} : findOpenSaves(directory_);
  // A file that is written at given offsets keeps its position.
  const bool grewMuch = open.bytesWritten >= bytesThen_ + kSmallestGrowth;
  if (grewMuch || open.positions != std::exchange(positions_, open.positions)) grewAt_ = steadyNow();
  if (grewMuch) {
    grewMuchAt_ = wallNow();
    bytesThen_ = open.bytesWritten;
  }
  // One that merely trickles while training goes on is a record of some kind, and is open for good.
  if (!filesWereClosed_) leftOpen_ = open.paths;
  filesWereClosed_ = open.paths.empty() || lastStep > grewMuchAt_ + kLongestPauseInTheBackground;

  // The scanner also sees a save between two of its files, and one that other pods write.
  const std::optional<bool> grows = scanner_.followedSaveGrows();
  const bool isWriting = !filesWereClosed_ && since(grewAt_) < kTimeToAnswerUnderLoad;
  if (isWriting || grows == true) return since(*firstAskedAt_) < grace_ ? State::Saving : State::CutShort;
  if (!filesWereClosed_) return State::CutShort;
  return grows || since(askedAt_) > kLongestScanWait ? State::Done : state_;
}

}  // namespace trainingjob
