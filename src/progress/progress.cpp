#include "progress/progress.h"

#include <algorithm>
#include <cmath>

#include "api/timing.h"
#include "checkpoints/series.h"

namespace trainingjob {
namespace {

constexpr Duration kSaverExpiry = 2 * kHeartbeatInterval;
constexpr Duration kSampleSpacing = 10s;
constexpr std::size_t kMaxSamples = 20;
// So that one from before a divergence is still known when that is certain.
constexpr std::size_t kMaxCheckpoints = 32;

Numbers numbersIn(const Report& report) {
  Numbers numbers{.mayBeStale = report.repeatsMetrics};
  for (const auto& [name, value] : report.metrics) {
    if (name == "loss") numbers.loss = value;
    if (isGradientNorm(name)) numbers.gradientNorm = value;
  }
  return numbers;
}

template <class Value>
bool yieldsTo(const Progress::Reading<Value>& reading, Progress::Source source, Time now) {
  if (!source.replica.trains()) return !reading.source.replica.trains() && source <= reading.source;
  if (source <= reading.source || !reading.source.replica.trains()) return true;
  return source.inferred == reading.source.inferred && now - reading.time > kLongestOutage;
}

}  // namespace

void Progress::record(Replica replica, const Report& report, Time now) {
  const Source source{report.vitals.has_value(), replica};
  recordMetrics(source, report, now);
  if (report.vitals) recordHeartbeat(replica, *report.vitals, now);
  if (!replica.trains()) return;
  storage_.writerFinished |= report.writerFinished;
  if (report.stacks) stacks_.add(replica, *report.stacks);
  recordSteps(source, report, now);
  recordNumbers(source, report, now);
  if (const auto loss = findLoss(metrics_); loss != metrics_.end() && loss->second.source == source && step_) {
    losses_.note(step_->value, loss->second.value);
    lossCurve_.add(step_->value, loss->second.value);
  }
  if (const auto& saved = report.checkpoint) {
    recordCheckpoint(source,
                     {saved->path,
                      saved->step   ? saved->step
                      : report.step ? report.step
                                    : step(),
                      attempt_, now, saved->stamp},
                     report.checkpointIsOnOwnDisk);
  }
}

bool Progress::recordStorage(const Report& report, Time now) {
  if (!storage_.heardSince || report.scanAdvances) storage_.scanAdvancedAt = now;
  if (!storage_.heardSince) storage_.heardSince = now;
  const bool scanned = report.scanResult && report.scanResult->attempt == attempt_ &&
                       (!storage_.scanResult || (report.scanResult->afterFence && !storage_.scanResult->afterFence));
  if (scanned) storage_.scanResult = report.scanResult;
  return std::exchange(storage_.trouble, report.storageTrouble) != report.storageTrouble || scanned;
}

void Progress::recordMetrics(Source source, const Report& report, Time now) {
  for (const auto& [name, value] : report.metrics) {
    const auto known = metrics_.find(name);
    const bool accepted = known != metrics_.end() ? yieldsTo(known->second, source, now)
                                                  : metrics_.size() < kMaxMetrics || name == "loss";
    if (!accepted) continue;
    if (known == metrics_.end() && metrics_.size() == kMaxMetrics) metrics_.erase(std::prev(metrics_.end()));
    metrics_[name] = {name == "loss" && numbersIn(report).hidesLostLoss() ? std::nan("") : value, source, now};
  }
}

void Progress::recordNumbers(Source source, const Report& report, Time now) {
  if (source.inferred) {
    const Vitals& vitals = *report.vitals;
    if ((!vitals.sinceFinite && !vitals.divergence) || source.replica > showsNumbers_.value_or(source.replica)) return;
    showsNumbers_ = source.replica;
    if (vitals.sinceFinite) lastFiniteAt_ = now - *vitals.sinceFinite;
    return;
  }
  if (const auto loss = metrics_.find("loss"); loss != metrics_.end() && loss->second.source < source) return;
  const std::uint64_t finiteBefore = reportedNumbers_.finiteReadings();
  reportedNumbers_.note(report.step ? report.step : step(), numbersIn(report));
  if (reportedNumbers_.finiteReadings() != finiteBefore && !showsNumbers_) lastFiniteAt_ = now;
}

std::optional<Divergence> Progress::divergence() const {
  std::optional<Divergence> found = reportedNumbers_.divergence();
  if (found) found->lastFiniteTime = lastFiniteAt_.value_or(Time());
  if (showsNumbers_ && (found || !reportedNumbers_.hasReadings()))
    found = heartbeatOf(*showsNumbers_)->vitals.divergence;
  if (found) found->attempt = attempt_;
  return found;
}

void Progress::recordHeartbeat(Replica replica, const Vitals& vitals, Time now) {
  const Heartbeat* last = heartbeatOf(replica);
  heartbeats_[replica] = {vitals, now, last != nullptr ? last->firstTime : now};
  if (!replica.trains()) return;
  savers_.erase(replica);
  if (vitals.savesBeforeStop) savers_[replica] = now;
  if (now - std::exchange(heardAt_, now) > kHeartbeatExpiry) heardSince_ = now;
  if (vitals.still) recordMove(now - *vitals.still);
}

void Progress::recordSteps(Source source, const Report& report, Time now) {
  const auto step = report.complete && !report.step ? totalSteps_ : report.step;
  // A supervisor says itself when its replica last moved.
  if (step && !source.inferred) {
    const auto [last, first] = ownSteps_.try_emplace(source.replica, *step);
    if (first || std::exchange(last->second, *step) != *step) recordMove(now);
  }
  if (step_ && !yieldsTo(*step_, source, now)) return;
  // An inferred total stands or falls with its step, and is dropped when it turns out to be one epoch's.
  if (step && (source.inferred || (step_ && step_->source.inferred && report.totalSteps))) totalSteps_.reset();
  if (step && !source.inferred && (!step_ || step_->source != source)) trail_ = {};
  if (step && !source.inferred) trail_.note(trail_.first ? this->step() : std::nullopt, *step);
  if (step && source.inferred) trail_ = report.vitals->trail;
  if (step) recordStep(source, *step, now);
  if (report.totalSteps > 0) totalSteps_ = report.totalSteps;
}

void Progress::recordStep(Source source, std::int64_t step, Time now) {
  const auto before = std::exchange(step_, {{step, source, now}});
  const bool sameSource = before && before->source == source;
  if (sameSource && step == before->value) return;
  if (sameSource && step > before->value) {
    if (steadyFor(now) == 0s) steadySince_ = now;
    lastGap_ = now - advancedAt_.value_or(now);
    advancedAt_ = now;
    if (!firstAdvance_) firstAdvance_ = {before->value, step};
  } else {
    samples_.clear();
  }
  // A bar shows 0 as soon as it is made, which may be long before the first step has been compiled.
  if (!firstStepTime_ && (step > 0 || !source.inferred || metrics_.contains("loss"))) firstStepTime_ = now;
  highestStep_ = std::max(highestStep_.value_or(step), step);

  // The last sample is always the latest report; the others are spaced out.
  if (samples_.size() > 1 && samples_.back().time - samples_[samples_.size() - 2].time < kSampleSpacing)
    samples_.pop_back();
  samples_.push_back({now, step});
  if (samples_.size() > kMaxSamples) samples_.pop_front();
}

void Progress::recordCheckpoint(Source source, Checkpoint checkpoint, bool isOnOwnDisk) {
  if (!source.inferred) {
    addReported(reportedByScript_, checkpoint);
    if (isOnOwnDisk) return recordMove(checkpoint.time);
  } else if (!reportedByScript_.empty()) {
    // The script may be unable to load a save of another form than those that it reports.
    if (!checkpoint.stamp || !isLikeAny(checkpoint.path, reportedByScript_)) return;
    checkpoint = asReported(std::move(checkpoint), reportedByScript_);
  }
  if (!checkpoints_.empty() && !supersedes(checkpoint, checkpoints_.back())) return;
  checkpoints_.push_back(checkpoint);
  if (checkpoints_.size() > kMaxCheckpoints) checkpoints_.erase(checkpoints_.begin());
  recordMove(checkpoint.time);
}

void Progress::recordMove(Time time) {
  if (lastMove_) longestPause_ = std::max(longestPause_, time - std::max(*lastMove_, heardSince_.value_or(Time())));
  lastMove_ = std::max(lastMove_.value_or(time), time);
}

std::optional<double> Progress::stepsPerSecond(Time now) const {
  if (samples_.empty() || samples_.back().time <= samples_.front().time) return std::nullopt;
  const Duration span = samples_.back().time - samples_.front().time;
  const Duration overdue = std::max<Duration>(0s, now - samples_.back().time - kHeartbeatExpiry - longestPause_);
  return static_cast<double>(samples_.back().step - samples_.front().step) / toSeconds(span + overdue);
}

Duration Progress::steadyFor(Time now) const {
  constexpr Duration kShortestPause = 15s;
  if (!advancedAt_ || now - *advancedAt_ > std::max(kShortestPause, 2 * lastGap_)) return 0s;
  return std::max<Duration>(now - steadySince_, 1ms);
}

Time Progress::savesUntil() const {
  Time until;
  for (const auto& [replica, heardAt] : savers_) until = std::max(until, heardAt + kSaverExpiry);
  return until;
}

ReportAnswer Progress::answerTo(Replica replica, Time now) const {
  ReportAnswer answer{.followed = !step_ || Source{true, replica} <= step_->source};
  answer.othersSave = std::ranges::any_of(
      savers_, [&](const auto& saver) { return saver.first != replica && now < saver.second + kSaverExpiry; });
  if (advancedAt_) answer.sinceStep = now - *advancedAt_;
  if (lastFiniteAt_) answer.sinceFinite = now - *lastFiniteAt_;
  // A request that has long gone unanswered would now be answered with stacks of another time.
  if (stacks_.awaits(replica) && now - stacks_.request()->askedAt < kHeartbeatExpiry) {
    answer.stacksAskedAt = stacks_.request()->askedAt;
    answer.stacksAreRoutine = stacks_.request()->isRoutine;
  }
  return answer;
}

}  // namespace trainingjob
