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

TEST(Notices, TakeTheFormOfEachChatAndMentionNobody) {
  const auto bodyFor = [](const std::string& url) {
    return parseJson(chatMessage(net::parseUrl(url).value(), "<users/all> @all & [a_b](x)"));
  };
  for (const char* url : {"https://hooks.slack.com/services/T/B/x", "http://hook.team.svc:8080/discord.com",
                          "https://discord.com/api/webhooks/1/x/slack", "https://notdiscord.com/"})
    EXPECT_EQ(bodyFor(url)["text"], "&lt;users/all&gt; @\u200ball &amp; [a_b](x)") << url;
  EXPECT_EQ(bodyFor("https://chat.googleapis.com/v1/spaces/A/messages?key=k&token=t"),
            (Json{{"text", "<\u200busers/all> @all & [a_b](x)"}}));
  EXPECT_EQ(bodyFor("https://discord.com/api/webhooks/1/x"), (Json{{"content", "<users/all> @all & [a\\_b]\u200b(x)"},
                                                                   {"allowed_mentions", {{"parse", Json::array()}}}}));
  for (const char* url :
       {"https://prod-1.westus.logic.azure.com:443/workflows/x", "https://a.webhook.office.com/webhookb2/x",
        "https://a.b.environment.api.powerplatform.com/powerautomate/x"}) {
    const Json body = bodyFor(url);
    EXPECT_EQ(body["type"], "message");
    EXPECT_EQ(body["/attachments/0/contentType"_json_pointer], "application/vnd.microsoft.card.adaptive");
    EXPECT_EQ(body["/attachments/0/content/body/0/inlines/0/text"_json_pointer], "<users/all> @all & [a_b](x)");
  }
  const std::string longest =
      chatMessage(*net::parseUrl("https://discord.com/api/webhooks/1/x"), std::string(1024, '_'));
  EXPECT_EQ(asText(parseJson(longest)["content"]).size(), 2000);
}

}  // namespace
}  // namespace trainingjob
