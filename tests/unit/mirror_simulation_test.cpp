// The real mirror on simulated disks and a simulated bucket, under power cuts, outages and cut-off pods.
#include <gmock/gmock.h>

#include <cstdlib>
#include <random>

#include "support/mirrored_job.h"

namespace trainingjob {
namespace {

// The pods of one attempt, which go on by themselves if they are cut off.
struct MirroredAttempt {
  MirroredJob job;
  int step = 0;
  std::string unoffered;
  std::string announced;  // the save of the chief's round
  std::optional<Time> nextSaveAt;
  std::set<int> dead;
  int arrivedStep = 0;
  std::map<int, int> stepOfRound;
};

class MirrorSimulation {
 public:
  explicit MirrorSimulation(unsigned seed)
      : random_(seed), overwrites_(chance(0.4)), kept_(1 + pick(3)), present_{MirroredJob(bucket_, 1 + pick(3))} {}

  void run() {
    for (int attempts = 1 + pick(4); attempts > 0 && !testing::Test::HasFailure(); --attempts) {
      restart();
      isFaulty_ = true;
      for (int moves = pick(80); moves > 0; --moves) move(present_);
      stop();
    }
    restart();
    if (!testing::Test::HasFailure()) finish();
  }

 private:
  bool chance(double share) { return std::bernoulli_distribution(share)(random_); }
  int pick(int count) { return static_cast<int>(random_() % count); }
  std::string pathOf(int step) const { return overwrites_ ? "/ckpt/latest" : "/ckpt/step_" + std::to_string(step); }

  void train(MirroredAttempt& attempt) {
    const bool deletesFirst = chance(0.5);
    const auto rotate = [&] {
      if (!overwrites_) attempt.job.chief().disk.remove(pathOf(attempt.step - kept_));
    };
    ++attempt.step;
    if (deletesFirst) rotate();
    attempt.job.save(attempt.unoffered = pathOf(attempt.step), attempt.step);
    if (!deletesFirst) rotate();
    if (!attempt.nextSaveAt) attempt.nextSaveAt = bucket_.now - 1s * attempt.job.pods.size();
  }

  // As the supervisor's thread would.
  void work(MirroredAttempt& attempt, int rank) {
    mirror::PodMirror& pod = *attempt.job.pods[rank]->mirror;
    if (pod.isSending()) return pod.send();
    if (rank > 0) {
      if (pod.round() < attempt.job.chief().mirror->round()) pod.prepare({.save = attempt.announced});
    } else if (!pod.isSettled()) {
      if (pod.settle(attempt.nextSaveAt, bucket_.now)) attempt.arrivedStep = attempt.stepOfRound.at(pod.round());
    } else if (pod.hasGarbage()) {
      pod.collect();
    } else if (!attempt.unoffered.empty()) {
      attempt.nextSaveAt.reset();
      pod.prepare(attempt.job.offer(attempt.announced = std::exchange(attempt.unoffered, "")));
      attempt.stepOfRound[pod.round()] = attempt.step;
    } else if (pod.hasOlderSaves()) {
      pod.bringOlderSave();
    }
  }

  void survive(MirroredAttempt& attempt, int rank, const std::function<void()>& action) {
    try {
      if (!attempt.dead.contains(rank)) action();
    } catch (const mirror::Trouble&) {  // NOLINT(bugprone-empty-catch): a later move tries again
    } catch (const mirror::Fenced&) {
      EXPECT_NE(&attempt, &present_);
      attempt.dead.insert(rank);
    } catch (const PowerCut&) {
      attempt.dead.insert(rank);
    }
  }

  void move(MirroredAttempt& attempt) {
    if (attempt.dead.empty() && chance(0.12)) return train(attempt);
    const int rank = pick(static_cast<int>(attempt.job.pods.size()));
    survive(attempt, rank, [&] { work(attempt, rank); });
  }

  // Between any two calls of the present attempt, one that was cut off can act.
  bool bucketWorks() {
    if (!std::exchange(isInterleaving_, true)) {
      for (int moves = cutOff_ ? pick(6) : 0; moves > 0; --moves) move(*cutOff_);
      isInterleaving_ = false;
    }
    if (isFaulty_ && chance(0.002)) throw PowerCut();
    return !isFaulty_ || chance(0.97);
  }

  void stop() {
    const int pods = static_cast<int>(present_.job.pods.size());
    acknowledged_ = std::max(acknowledged_, present_.arrivedStep);
    if (chance(0.3)) {
      cutOff_.emplace(present_);
      for (int rank = 0; rank < pods; ++rank) {
        cutOff_->job.pods[rank]->home.works = [] { return true; };
        present_.job.losePod(rank);
      }
      return;
    }
    for (int rank = 0; rank < pods; ++rank) {
      mirror::PodMirror& pod = *present_.job.pods[rank]->mirror;
      if (chance(0.2)) present_.dead.insert(rank);
      survive(present_, rank, [&] {
        if (pod.isSending()) pod.send();
        pod.prepare({.isLast = true});
        pod.send();
        ++ended_;
      });
    }
    if (std::exchange(ended_, 0) == pods) acknowledged_ = present_.step;
    for (const int rank : present_.dead) present_.job.losePod(rank);
  }

  std::string describeBucket() const {
    std::string text;
    for (const auto& [path, inode] : bucket_.files) text.append("\n").append(path).append(": ").append(inode->bytes);
    return text;
  }

  void restart() {
    isFaulty_ = false;
    for (const auto& pod : present_.job.pods) pod->home.works = [this] { return bucketWorks(); };
    const std::string given = present_.job.start();
    MirroredJob& job = present_.job;
    const auto step = job.load(0, given);
    // A doubtful save may fail to load, and the controller then goes back to the start.
    if (!given.empty() && !job.choice.isDoubtful) {
      for (int rank = 0; rank < std::ssize(job.pods); ++rank)
        EXPECT_TRUE(step && job.load(rank, given) == step)
            << given << " in attempt " << job.attempt << describeBucket();
    }
    EXPECT_GE(step.value_or(0), acknowledged_) << "saved work was lost in attempt " << job.attempt << describeBucket();
    present_.step = step.value_or(0);
    present_.unoffered.clear();
    present_.dead.clear();
    present_.arrivedStep = 0;
  }

  void finish() {
    MirroredJob& job = present_.job;
    train(present_);
    job.send(0, job.offer(pathOf(present_.step), /*isLast=*/true));
    for (int rank = 1; rank < std::ssize(job.pods); ++rank) job.send(rank, {.isLast = true});
    job.chief().mirror->settle({}, {});
    job.chief().mirror->close(true, {});
    for (int moves = cutOff_ ? 30 : 0; moves > 0; --moves) move(*cutOff_);
    const std::string save = MirroredJob::kHome + pathOf(present_.step).substr(std::string("/ckpt").size());
    for (int rank = 0; rank < std::ssize(job.pods); ++rank)
      EXPECT_EQ(bucket_.bytesOf(MirroredJob::shardOf(save, rank)), "step " + std::to_string(present_.step));
    EXPECT_TRUE(cutOff_ || job.objects(/*hidden=*/true).size() == 1);
  }

  std::mt19937 random_;
  MemoryStorage bucket_;
  bool overwrites_;
  int kept_;
  MirroredAttempt present_;
  std::optional<MirroredAttempt> cutOff_;
  int acknowledged_ = 0;
  int ended_ = 0;
  bool isFaulty_ = false;
  bool isInterleaving_ = false;
};

// MIRROR_SEEDS asks for more.
TEST(MirrorSimulation, NoSaveThatHasArrivedIsLostAndEveryPodResumesFromTheSameWriting) {
  const char* asked = std::getenv("MIRROR_SEEDS");
  const unsigned seeds = parseNumber<unsigned>(asked != nullptr ? asked : "").value_or(600);
  for (unsigned seed = 1; seed <= seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    EXPECT_NO_THROW(MirrorSimulation(seed).run());
  }
}

}  // namespace
}  // namespace trainingjob
