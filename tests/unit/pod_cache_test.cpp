#include "controller/pod_cache.h"

#include <gtest/gtest.h>

#include "base/json.h"
#include "render/render.h"
#include "support/jobs.h"
#include "support/manual_loop.h"

namespace trainingjob {
namespace {

struct PodCaching : testing::Test {
  static PodId id(int index) { return {1, {Role::Worker, index}}; }
  Json pod(int index, int version) const {
    Json object = Json::parse(renderPod(job, id(index), {}));
    object["metadata"]["uid"] = std::to_string(index);
    object["metadata"]["resourceVersion"] = std::to_string(version);
    return object;
  }
  void answer(int index, int version) { cache.applyAnswer(*podFromJson(pod(index, version), {})); }
  bool gone(int index) const { return cache.podsOf(job).at(id(index)).gone; }

  Job job = jobWith();
  kube::ManualLoop loop;
  PodCache cache{loop, [](const PodCache::Owner&) {}, [] {}};
};

TEST_F(PodCaching, AListRemovesOnlyWhatItCouldHaveShown) {
  cache.apply(pod(0, 1));
  cache.apply(pod(1, 2));
  cache.beginList();
  answer(2, 11);
  cache.apply(pod(1, 2));
  cache.endList(10);
  EXPECT_TRUE(gone(0));
  EXPECT_FALSE(gone(1));
  EXPECT_FALSE(gone(2));
}

TEST_F(PodCaching, ALateAnswerDoesNotBringAPodBack) {
  cache.remove(pod(0, 5));
  answer(0, 3);
  answer(1, 4);
  EXPECT_TRUE(gone(0));
  EXPECT_TRUE(gone(1));
  EXPECT_EQ(cache.findByUid("0"), nullptr);
}

TEST_F(PodCaching, AnAnswerLeavesThePodsStateToTheWatch) {
  Json ended = pod(0, 9);
  ended["status"]["phase"] = "Succeeded";
  cache.applyAnswer(*podFromJson(ended, {}));
  const Pod& known = cache.podsOf(job).at(id(0));
  EXPECT_TRUE(known.holdsCompute());

  Json earlier = pod(0, 5);
  earlier["spec"]["nodeName"] = "node";
  cache.apply(earlier);
  EXPECT_EQ(known.node, "node");
  cache.apply(ended);
  EXPECT_TRUE(known.terminal);
}

TEST_F(PodCaching, APodThatARetryBroughtBackIsKnownBeforeTheWatchShowsIt) {
  cache.remove(pod(0, 5));
  Json again = pod(0, 6);
  again["metadata"]["uid"] = "again";
  cache.applyAnswer(*podFromJson(again, {}));
  EXPECT_FALSE(gone(0));
}

TEST_F(PodCaching, ABareExit0IsNotBelievedOfAPodThatWentBeforeItsPhaseWasSeen) {
  for (const int index : {0, 1}) {
    Json exited = pod(index, 1);
    exited["status"] =
        Json::parse(R"({"containerStatuses": [{"name": "main", "state": {"terminated": {"exitCode": 0}}}]})");
    exited["status"]["phase"] = index == 0 ? "Running" : "Succeeded";
    cache.apply(exited);
  }
  cache.beginList();
  cache.endList(5);
  EXPECT_FALSE(cache.podsOf(job).at(id(0)).exit->unprompted);
  EXPECT_TRUE(cache.podsOf(job).at(id(1)).exit->unprompted);
}

TEST_F(PodCaching, OnlyAListOrANamesakeMakesItLoseTrack) {
  loop.run(1s);
  const Duration start = loop.uptime();
  answer(0, 1);
  cache.apply(pod(0, 1));
  cache.remove(pod(0, 2));
  answer(1, 9);
  EXPECT_FALSE(cache.lostTrackSince(start));

  Json earlier = pod(1, 3);
  earlier["metadata"]["uid"] = "earlier";
  cache.apply(earlier);
  EXPECT_TRUE(cache.lostTrackSince(start));

  loop.run(1s);
  const Duration later = loop.uptime();
  EXPECT_FALSE(cache.lostTrackSince(later));
  cache.beginList();
  EXPECT_TRUE(cache.lostTrackSince(later));
  cache.endList(10);
  EXPECT_TRUE(cache.lostTrackSince(later));
}

TEST_F(PodCaching, APodThatIsRelabelledUnderItsNameLeavesItsPlace) {
  Json board = pod(0, 1);
  board["metadata"]["name"] = podName(job.name, job.uid, tensorBoardPod(0));
  board["metadata"]["labels"][kRoleLabel] = kTensorBoardLabel;
  for (int version = 1; version <= 3; ++version) {
    board["metadata"]["labels"][kAttemptLabel] = std::to_string(version);
    board["metadata"]["resourceVersion"] = std::to_string(version);
    cache.apply(board);
  }
  ASSERT_EQ(cache.findByUid("0")->id, tensorBoardPod(0));
  cache.forgetAllGone({job.key(), job.uid, PodKind::TensorBoard});
  EXPECT_EQ(cache.podsOf(job, PodKind::TensorBoard).size(), 1);
}

TEST_F(PodCaching, AnOrphanedPodIsNoLongerOurs) {
  cache.apply(pod(0, 1));
  Json orphan = pod(0, 2);
  orphan["metadata"].erase("ownerReferences");
  cache.apply(orphan);
  EXPECT_TRUE(gone(0));
}

}  // namespace
}  // namespace trainingjob
