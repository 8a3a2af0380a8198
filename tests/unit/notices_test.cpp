#include <gmock/gmock.h>

#include "base/json.h"
#include "notifier/webhook.h"
#include "support/world.h"

namespace trainingjob {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

void endNotifier(World& world, int code) {
  ASSERT_EQ(world.noticePods.size(), 1);
  world.markExited(world.noticePods.begin()->second, code);
  world.settle();
}

TEST(Notices, GoOutOneAtATimeAndHoldOnlyTheTimeToLiveUp) {
  World world(R"({"notify": {"secretName": "chat"}, "ttlSecondsAfterFinished": 0})");
  world.crash();
  world.startAll();
  world.exit("worker-0", 0);
  ASSERT_EQ(world.status().phase, Phase::Succeeded);
  EXPECT_THAT(world.status().records.notices.waiting,
              ElementsAre(HasSubstr("restarts (restart 1). worker-0 failed"), HasSubstr("succeeded after")));
  endNotifier(world, 1);
  EXPECT_THAT(world.eventReasons, Contains("NotifyFailed"));
  EXPECT_FALSE(world.jobDeleted);
  endNotifier(world, 0);
  EXPECT_TRUE(world.noticePods.empty());
  EXPECT_TRUE(world.jobDeleted);
}

TEST(Notices, AreNotPostedAgainWhenTheirPodIsLostOrNeverEnds) {
  World world(R"({"notify": {"secretName": "chat", "events": ["Restarted"]}})");
  world.crash();
  ASSERT_EQ(world.noticePods.size(), 1);
  world.noticePods.clear();
  world.settle();
  EXPECT_TRUE(world.noticePods.empty());
  world.crash();
  ASSERT_EQ(world.noticePods.size(), 1);
  world.pass(5min);
  EXPECT_TRUE(world.noticePods.empty());
  EXPECT_EQ(world.status().records.notices, (Notices{.done = 2}));
}

TEST(Notices, AreOnlyThoseThatWereAskedFor) {
  World world(R"({"notify": {"secretName": "chat", "events": ["Failed"]}})");
  world.crash();
  EXPECT_EQ(world.status().records.notices, Notices{});
  world.crash("worker-0", "NameError: name 'x' is not defined");
  EXPECT_THAT(world.status().records.notices.waiting, ElementsAre(HasSubstr("NameError")));
}

TEST(Notices, MentionNobodyAndLinkNowhere) {
  EXPECT_EQ(parseJson(chatMessage("<!channel> @all & \"x\""))["text"], "&lt;!channel&gt; @\u200ball &amp; \"x\"");
}

}  // namespace
}  // namespace trainingjob
