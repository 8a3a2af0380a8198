#include "supervisor/mirroring/mirror_runner.h"

#include <thread>

#include "base/paths.h"
#include "checkpoints/names.h"
#include "checkpoints/new_files.h"
#include "checkpoints/series.h"
#include "mirror/retrieval.h"
#include "supervisor/bucket/bucket.h"
#include "supervisor/mirroring/results.h"
#include "supervisor/observer/open_saves.h"

namespace trainingjob {
namespace {

// Files that belong to no save that we know, such as logs, are sent this often.
constexpr Duration kLongestWithoutRound = 1min;
constexpr Duration kStillShare = 300ms;

// Soon after something began it is likely to end soon, and later the storage is spared.
Duration pollingAfter(SteadyTime start) { return std::clamp<Duration>(since(start) / 8, 20ms, kHeartbeatInterval); }

}  // namespace

MirrorRunner::MirrorRunner(const SupervisorOptions& options, SharedState& shared, ReportSender& sender,
                           const Doorbell& news)
    : options_(options),
      shared_(shared),
      sender_(sender),
      news_(news),
      layout_(layoutOf(options)),
      member_(memberOf(options, shared.attempt)),
      home_(storageAt(layout_.home)),
      mirror_(disk_, {*home_, layout_}, member_) {}

void MirrorRunner::tell(const std::function<void(MirrorVitals&)>& change) {
  const std::lock_guard lock(mutex_);
  change(vitals_);
  sender_.noteMirror(vitals_);
}

Duration MirrorRunner::tryTo(const std::function<Duration()>& work) {
  std::string trouble;
  Duration rest{};
  try {
    rest = work();
    troubleSince_.reset();
    failures_ = 0;
  } catch (const mirror::Trouble& error) {
    trouble = options_.secrets.mask(error.what());
    if (!troubleSince_) troubleSince_ = steadyNow();
    rest = exponentialDelay(kCheckInterval / 2, failures_++, kHeartbeatInterval);
  } catch (const mirror::Fenced& fenced) {
    const bool isOfThisJob = fenced.by.jobUid == member_.jobUid;
    if (isOfThisJob) shared_.fencedBy = fenced.by.attempt;
    if (!isOfThisJob) trouble = "another job has taken over " + layout_.home + "; give each job a subPath of its own";
    hasGivenUp_ = true;
  }
  tell([&](MirrorVitals& vitals) {
    vitals.trouble = trouble;
    vitals.bytesBehind = mirror_.bytesToSend();
  });
  return rest;
}

void MirrorRunner::start(const std::string& resumeFrom) {
  const bool picksUp = options_.settings && options_.settings->ownDisk.awaitsPickUp && isChief();
  if (!shared_.hasCommand || (layout_.home.empty() && !picksUp)) return;
  const bool fetches = shared_.awaitsFiles;
  const bool takesOver = shared_.filesReadyAt.load() != Time();
  const std::string& earlierSave = options_.settings->ownDisk.earlierSave;
  // An observer that takes over must learn what the one before it has sent.
  for (bool isReady = !fetches && !takesOver; !isReady && !layout_.home.empty();) {
    tell([&](MirrorVitals& vitals) { vitals.holdsCommand = fetches; });
    const Duration rest = tryTo([&] {
      if (fetches && !earlierSave.empty() && resumeFrom == options_.settings->firstCheckpoint)
        mirror::fetchEarlierSave(*home_, earlierSave, disk_, kEarlierCheckpoints);
      isReady = mirror_.restore(resumeFrom, fetches);
      if (!isReady && since(shared_.steadyStartedAt) > kLongestStart)
        throw mirror::Trouble("the chief has not said in " + layout_.home + " what this attempt starts from");
      return pollingAfter(shared_.steadyStartedAt);
    });
    if (hasGivenUp_ || (troubleSince_ && since(*troubleSince_) > (fetches ? kLongestOutage / 2 : kLongRun))) {
      shared_.refuseCommand(vitals_.trouble.empty() ? "a later attempt has begun" : vitals_.trouble);
      hasGivenUp_ = true;
      return std::thread(&MirrorRunner::run, this).detach();
    }
    if (!isReady) std::this_thread::sleep_for(rest);
  }
  if (!takesOver) shared_.filesReadyAt = (fetches ? wallNow() : shared_.startedAt) - kKernelTick;
  mirror_.beginAt(shared_.filesReadyAt);
  // The peers may have answered the next round already, for a save that this observer does not know of.
  if (takesOver && isChief() && member_.pods > 1 && mirror_.isInUse()) beginRound({});
  tell([](MirrorVitals& vitals) { vitals.holdsCommand = false; });
  shared_.awaitsFiles = false;
  std::thread(&MirrorRunner::run, this).detach();
}

void MirrorRunner::offer(const checkpoints::WholeSave& save) {
  const std::string& path = save.contents.save.path;
  tell([&](MirrorVitals& vitals) {
    vitals.written = {std::string(checkpoints::loadablePath(path)), save.step, member_.attempt,
                      save.contents.lastWrite()};
    if (layout_.isInWorkingFolder(path)) otherSaveFolder_ = checkpoints::parentOf(path);
    inputs_.offered = save;
    if (!inputs_.nextSaveAt) inputs_.nextSaveAt = save.contents.lastWrite();
    hasNews_ = true;
  });
  changed_.notify_all();
}

void MirrorRunner::hear(const Directive& directive) {
  const std::lock_guard lock(mutex_);
  const bool isNewRound = directive.attempt == member_.attempt && directive.round.number > inputs_.heard.number;
  const bool jobEnds = directive.jobEnds && directive.attempt == member_.attempt && !inputs_.jobEnds;
  if (isNewRound) {
    inputs_.heard = directive.round;
    inputs_.heardAt = steadyNow();
    if (layout_.isInWorkingFolder(directive.round.save)) otherSaveFolder_ = checkpoints::parentOf(directive.round.save);
  }
  inputs_.jobEnds |= jobEnds;
  if (jobEnds && inputs_.endedAt) vitals_.holdsPod = shared_.filesReadyAt.load() != Time();
  const bool stops = directive.order == Directive::Order::Stop || directive.order == Directive::Order::Exit;
  hasNews_ |= isNewRound || jobEnds || std::exchange(inputs_.isStopped, stops) != stops;
  for (const auto& [role, indexes] : directive.attempt == member_.attempt ? directive.succeeded : ByRole<IndexSet>()) {
    for (const int index : traitsOf(role).trains ? indexes : IndexSet())
      hasNews_ |= inputs_.succeededRanks.insert(rankOf(options_.settings->identity, {role, index})).second;
  }
  if (hasNews_) changed_.notify_all();
}

void MirrorRunner::end(const Outcome& outcome) {
  const std::lock_guard lock(mutex_);
  if (inputs_.endedAt) return;
  inputs_.endedAt = steadyNow();
  inputs_.hasSucceeded = outcome.exitCode == 0 && !outcome.toldToStop;
  if (inputs_.hasSucceeded) vitals_.succeededAt = outcome.endedAt;
  shared_.workIsLost = vitals_.holdsPod = shared_.filesReadyAt.load() != Time();
  hasNews_ = true;
  changed_.notify_all();
}

bool MirrorRunner::holdsPod() {
  const std::lock_guard lock(mutex_);
  // The thread may be deep in an upload. A hold that is over at once is not worth a report.
  if (vitals_.holdsPod && since(*inputs_.endedAt) > kQuickCheckInterval) sender_.noteMirror(vitals_);
  return vitals_.holdsPod && home_->silence() < kLongRun;
}

std::optional<std::string> MirrorRunner::otherSaveFolder() {
  const std::lock_guard lock(mutex_);
  return otherSaveFolder_;
}

void MirrorRunner::release(bool isDone) {
  tell([&](MirrorVitals& vitals) {
    if (hasNews_) return;
    vitals.holdsPod = vitals.awaitsPickUp = false;
    if (isDone) shared_.workIsLost = false;
  });
  news_.ring();
}

void MirrorRunner::run() {
  for (Duration rest{};;) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, rest, [this] { return hasNews_; });
    hasNews_ = false;
    const Inputs inputs = inputs_;
    lock.unlock();
    const auto work = [&] {
      if (!mirror_.isSending()) return isChief() ? workAsChief(inputs) : workAsPeer(inputs);
      mirror_.send();
      sentAt_ = steadyNow();
      return Duration();
    };
    rest = hasGivenUp_ ? kLongRun : tryTo(work);
    if (inputs.endedAt && (hasGivenUp_ || troubleSince_)) {
      // Only saved work, and the results, are worth the GPUs that wait for the storage.
      const bool waits = !hasGivenUp_ && since(std::max(*troubleSince_, *inputs.endedAt)) < kLongRun &&
                         (inputs.hasSucceeded || inputs.offered || mirror_.hasUnsentState());
      if (!waits) release(/*isDone=*/false);
    }
    if (inputs.endedAt || !mirror_.isInUse()) continue;
    const std::string warning =
        warningOfFullDisk(layout_.directory.value_or(layout_.workingFolder.value_or("")), saveBytes_);
    tell([&](MirrorVitals& vitals) { vitals.diskWarning = warning; });
  }
}

void MirrorRunner::beginRound(const mirror::Occasion& occasion) {
  mirror_.prepare(occasion);
  roundBeganAt_ = steadyNow();
  lastPartIsMade_ = occasion.isLast;
  if (!occasion.save.empty()) saveBytes_ = mirror_.bytesOfSave();
  if (isChief() && mirror_.isInUse())
    tell([&](MirrorVitals& vitals) { vitals.round = {mirror_.round(), occasion.save}; });
}

void MirrorRunner::noteArrival(const Checkpoint& save) {
  sender_.noteCheckpoint({save.path, save.step, save.stamp});
  tell([&](MirrorVitals& vitals) {
    if (vitals.written && vitals.written->time <= save.time) vitals.written.reset();
  });
}

Duration MirrorRunner::workAsChief(const Inputs& inputs) {
  const auto lastStep = sender_.lastStep();
  if (!isClosed_ && (!mirror_.isSettled() || (inputs.jobEnds && lastPartIsMade_))) {
    const auto lastFiniteAt =
        lastStep ? std::optional(lastStep->lastFiniteAt.value_or(lastStep->notBefore)) : std::nullopt;
    mirror_.excuse(inputs.succeededRanks);
    if (const auto arrived = mirror_.settle(inputs.nextSaveAt, lastFiniteAt)) noteArrival(*arrived);
    if (!mirror_.isSettled() && !inputs.endedAt) return pollingAfter(sentAt_);
  }
  if (inputs.endedAt) return endAsChief(inputs);
  if (mirror_.hasGarbage()) mirror_.collect();
  const bool isRoutine = since(roundBeganAt_) > kLongestWithoutRound && (!lastStep || lastStep->isFinite);
  if (inputs.offered || (isRoutine && mirror_.isInUse())) {
    roundBeganAt_ = steadyNow();
    mirror::Occasion occasion = takeOffer();
    occasion.openFiles = findOpenSaves("").paths;
    // Only a round shows whether a peer has written something.
    if (occasion.whole || member_.pods > 1 || mirror_.hasChanges()) beginRound(occasion);
  } else if (mirror_.hasOlderSaves()) {
    mirror_.bringOlderSave();
  } else {
    return kHeartbeatInterval;
  }
  return 0s;
}

mirror::Occasion MirrorRunner::takeOffer() {
  const std::lock_guard lock(mutex_);
  inputs_.nextSaveAt.reset();
  const auto offered = std::exchange(inputs_.offered, std::nullopt);
  if (!offered) return {};
  return {.save = offered->contents.save.path, .whole = offered->contents, .step = offered->step};
}

Duration MirrorRunner::endAsChief(const Inputs& inputs) {
  const bool jobEnds = inputs.hasSucceeded || inputs.jobEnds;
  const OwnDisk& settings = options_.settings->ownDisk;
  Results results;
  if (jobEnds && settings.keepsResults && layout_.workingFolder && !std::exchange(resultsAreTaken_, true))
    results = gatherResults(disk_, layout_, options_.startedAt);
  if (layout_.home.empty()) {
    awaitPickUp(layout_.workingFolder.value_or(""), results,
                [&] { tell([](MirrorVitals& vitals) { vitals.awaitsPickUp = true; }); });
  } else if (!results.empty() || (!lastPartIsMade_ && (mirror_.isInUse() || inputs.offered))) {
    mirror::Occasion occasion = takeOffer();
    occasion.isLast = true;
    occasion.results = std::move(results);
    beginRound(occasion);
    return 0s;
  }
  // The job is no success before every pod's share of its last save has arrived.
  const bool awaitsPeers = !isClosed_ && mirror_.isInUse() &&
                           (!mirror_.isSettled() || (jobEnds && !inputs.hasSucceeded && !mirror_.allHaveEnded()));
  if (mirror_.isInUse()) tell([&](MirrorVitals& vitals) { vitals.awaitsPeers = awaitsPeers; });
  if (awaitsPeers) {
    // Otherwise the next reader of the folder joins what this attempt cannot.
    Duration patience = jobEnds ? kTimeToAnswerUnderLoad : mirror_.awaitsSave() ? kTimeToAnswer + kClockSkew : 0s;
    if (inputs.hasSucceeded) patience = inputs.isStopped ? 0s : kLongRun;
    if (since(sentAt_) < patience) return std::min(pollingAfter(sentAt_), kCheckInterval);
    release(/*isDone=*/false);
    return kLongRun;
  }
  if (jobEnds && lastPartIsMade_ && !isClosed_) {
    SaveMemory memory;
    if (const auto divergence = sender_.divergence()) memory.divergences = {*divergence};
    mirror_.close(inputs.hasSucceeded, memory);
    isClosed_ = true;
  }
  release(/*isDone=*/true);
  return kLongRun;
}

// The chief's share was whole, but this pod's may be under way, or not yet begun.
std::optional<Duration> MirrorRunner::timeUntilShareIsStill(const Inputs& inputs) {
  const std::string& save = inputs.heard.save;
  if (save.empty()) return std::nullopt;
  auto changedAt = mirror_.lastChangeOf(save);
  if (answered_.first == save && changedAt <= answered_.second) changedAt.reset();
  if (!changedAt) {
    const auto known = hadShare_.find(seriesOf(save));
    const Duration patience = known == hadShare_.end() ? kTimeToAnswer + kClockSkew
                              : known->second          ? checkpoints::kLongestPauseInASave
                                                       : kStillShare;
    if (since(inputs.heardAt) < patience) return kQuickCheckInterval;
    hadShare_[seriesOf(save)] = false;
    return std::nullopt;
  }
  const bool isOpen = std::ranges::any_of(findOpenSaves("").paths,
                                          [&](const std::string& path) { return mirror::isShareOf(save, path); });
  if (wallNow() < *changedAt + (isOpen ? checkpoints::kLongestPauseInASave : kStillShare)) return kQuickCheckInterval;
  hadShare_[seriesOf(save)] = true;
  answered_ = {save, *changedAt};
  return std::nullopt;
}

// The command may have ended before the chief could name its first save.
void MirrorRunner::followLastSaves() {
  const auto firstStep = sender_.firstStepNotBefore();
  if (!firstStep || !layout_.workingFolder || otherSaveFolder()) return;
  checkpoints::NewFiles written(disk_, *layout_.workingFolder, *firstStep, layout_.elsewhere);
  for (const checkpoints::Save& save : checkpoints::SaveFinder(written, *layout_.workingFolder).find().saves) {
    if (save.claim >= checkpoints::Claim::Content) mirror_.follow(save.path);
  }
}

Duration MirrorRunner::workAsPeer(const Inputs& inputs) {
  if (!inputs.endedAt && since(std::max(shared_.acceptedAt.load(), shared_.steadyStartedAt)) > kHeartbeatExpiry) {
    // With the controller silent, only the job's folder says that the chief has begun a round.
    if (const auto save = mirror_.saveOfNextRound())
      hear({.attempt = member_.attempt, .round = {mirror_.round() + 1, *save}});
  }
  mirror_.follow(inputs.heard.save);
  if (inputs.endedAt) {
    followLastSaves();
    if (lastPartIsMade_ || (!mirror_.isInUse() && inputs.heard.number == 0)) {
      release(/*isDone=*/true);
      return kLongRun;
    }
    beginRound({.save = inputs.heard.number > mirror_.round() ? inputs.heard.save : "", .isLast = true});
    return 0s;
  }
  if (inputs.heard.number <= mirror_.round()) return kHeartbeatInterval;
  if (const auto wait = timeUntilShareIsStill(inputs)) return *wait;
  beginRound({.save = inputs.heard.save, .openFiles = findOpenSaves("").paths});
  return 0s;
}

}  // namespace trainingjob
