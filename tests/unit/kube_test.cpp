#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "base/json.h"
#include "kube/client.h"
#include "kube/events.h"
#include "kube/lease.h"
#include "kube/watcher.h"
#include "kube/work_queue.h"
#include "support/manual_loop.h"
#include "support/scripted_server.h"

namespace trainingjob::kube {
namespace {

using testing::ElementsAre;
using testing::EndsWith;

std::string object(int version) { return fmt::format(R"({{"metadata": {{"resourceVersion": "{}"}}}})", version); }
std::string event(const char* type, int version) {
  return fmt::format(R"({{"type": "{}", "object": {}}})"
                     "\n",
                     type, object(version));
}

struct Kube : testing::Test {
  ManualLoop loop;
  ScriptedServer server;
};

struct Watching : Kube, Store {
  void apply(const Json& json) override { log += fmt::format(" +{}", resourceVersionOf(json)); }
  void remove(const Json& json) override { log += fmt::format(" -{}", resourceVersionOf(json)); }
  void beginList() override { log += " ["; }
  void endList(std::uint64_t version) override { log += fmt::format(" ]{}", version); }

  void startWatching() {
    watcher.start();
    server.answer({200, object(5)});
    log.clear();
  }

  std::string log;
  Watcher watcher{loop, server, "/pods", "", *this};
};

TEST_F(Watching, ListsInPagesThenWatchesFromTheListsVersion) {
  watcher.start();
  server.answer({200, R"({"metadata": {"resourceVersion": "5", "continue": "a/b"}, "items": [)" + object(1) + "]}"});
  EXPECT_THAT(server.next().path, EndsWith("continue=a%2Fb"));
  EXPECT_FALSE(watcher.synced());
  server.answer({200, R"({"metadata": {"resourceVersion": "5"}, "items": [)" + object(2) + "]}"});
  EXPECT_EQ(log, " [ +1 +2 ]5");
  EXPECT_THAT(server.next().path, EndsWith("resourceVersion=5"));
  EXPECT_GT(server.next().silenceTimeout, Watcher::kWatchTime);
}

TEST_F(Watching, ReadsEventsHoweverTheyAreSplitAndResumesFromTheLastWholeOne) {
  const std::string stream = event("ADDED", 6) + event("DELETED", 7) + event("BOOKMARK", 9) + R"({"type": "ADD)";
  startWatching();
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round, log.clear()) {
    for (std::size_t at = 0, length = 0; at < stream.size(); at += length) {
      length = 1 + random() % 40;
      server.calls.front().onData(std::string_view(stream).substr(at, length));
    }
    server.answer({0, "timed out"});
    loop.run(1s);
    EXPECT_EQ(log, " +6 -7");
    EXPECT_THAT(server.next().path, EndsWith("resourceVersion=9"));
  }
}

TEST_F(Watching, ListsAgainWhenItsVersionIsGone) {
  startWatching();
  server.calls.front().onData(R"({"type": "ERROR", "object": {"code": 410}})"
                              "\n");
  server.answer({200});
  loop.run(1s);
  server.answer({200, object(20)});
  server.answer({410});
  loop.run(1s);
  EXPECT_EQ(log, " [ ]20 [");
}

TEST_F(Watching, GivesUpOnAServerThatWentBackInTime) {
  startWatching();
  server.answer({410});
  loop.run(1s);
  EXPECT_FALSE(watcher.consistent());
  EXPECT_THROW(server.answer({200, object(4)}), std::runtime_error);
}

TEST_F(Watching, DoesNotSpinOnAStreamThatKeepsEnding) {
  startWatching();
  server.answer({200});
  server.answer({200});
  EXPECT_TRUE(server.calls.empty());
}

TEST_F(Kube, ClientHonoursRetryAfterAndGivesUpInTheEnd) {
  Client client(loop, server, {});
  int status = -1;
  client.send("a", {}, [&](const Response& response) { status = response.status; });
  server.answer({429, "", 7s});
  loop.run(6999ms);
  EXPECT_TRUE(server.calls.empty());
  for (int tries = 1; tries < Client::kMaxTries; ++tries) {
    loop.run(1s);
    server.answer({503});
  }
  EXPECT_EQ(status, 503);
}

TEST_F(Kube, ClientAsksJustBeforeARetryWhetherItIsStillWanted) {
  Client client(loop, server, {});
  bool wanted = true;
  int status = 0;
  client.send(
      "lane", {"POST", "/pods"}, [&](const Response& response) { status = response.status; },
      [&](const Response&) { return wanted; });
  server.answer({500});
  wanted = false;
  loop.run(1min);
  EXPECT_TRUE(server.calls.empty());
  EXPECT_EQ(status, 500);
}

TEST_F(Kube, AWriteIsUnclearIfAnyOfItsTriesWas) {
  for (const auto& [first, unclear] : {std::pair{0, true}, {500, true}, {429, false}}) {
    Client client(loop, server, {});
    Response last;
    client.send("lane", {"POST", "/pods"}, [&](const Response& response) { last = response; });
    for (const int status : {first, 429, 403}) {
      server.answer({status});
      loop.run(1s);
    }
    EXPECT_EQ(last.status, 403);
    EXPECT_EQ(last.unclear(), unclear) << first;
  }
}

TEST_F(Kube, WritesHaveLandedOnceAnsweredOrGivenTimeWhateverIsBeingRead) {
  bool leading = true;
  Client client(loop, server, {.mayWrite = [&] { return leading; }});
  client.send("lane", {"POST", "/pods"}, [](const Response&) {});
  client.send("lane", {"GET", "/slow"}, [](const Response&) {});
  EXPECT_FALSE(client.writesHaveLanded());
  leading = false;
  server.answer({500});
  EXPECT_FALSE(client.writesHaveLanded());
  loop.run(Client::kTimeToLand + 1ms);
  EXPECT_TRUE(client.writesHaveLanded());
  EXPECT_EQ(server.calls.size(), 1);
}

TEST_F(Kube, ClientLetsNoLaneHoldUpAnother) {
  Client client(loop, server, {});
  for (int i = 0; i < 1000; ++i) client.send("flood", {}, [](const Response&) {});
  client.send("other", {.path = "/other"}, [](const Response&) {});
  EXPECT_EQ(server.calls.size(), Client::kMaxInFlightPerLane + 1);
  EXPECT_EQ(server.calls.back().request.path, "/other");
}

TEST_F(Kube, AnEventGivesWayToItsNamespacesBacklogButNotForEver) {
  Client client(loop, server, {});
  for (int request = 0; request <= Client::kMaxInFlightPerLane; ++request)
    client.send("team", {}, [](const Response&) {});
  EventRecorder events(loop, client, "test");
  events.record({.ns = "team"}, false, "Started", "");
  loop.run(4s);
  EXPECT_EQ(server.calls.size(), Client::kMaxInFlightPerLane);
  loop.run(2s);
  EXPECT_THAT(server.calls.back().request.path, EndsWith("/team/events"));
}

TEST_F(Kube, ClientSendsNoWriteWithoutTheLease) {
  Client client(loop, server, {.mayWrite = [] { return false; }});
  bool failed = false;
  client.send("a", {"POST"}, [&](const Response& response) { failed = !response.ok() && !response.unclear(); });
  loop.run(1min);
  EXPECT_TRUE(failed && server.calls.empty());
}

TEST_F(Kube, WorkQueueRunsAKeyOnceAndAtItsEarliestTimer) {
  std::vector<std::string> runs;
  WorkQueue queue(loop, [&](const std::string& key) { runs.push_back(key); });
  for (const char* key : {"a", "b", "a"}) queue.add(key);
  for (const Duration delay : {9s, 2s, 5s}) queue.addAfter("c", delay);
  loop.run(1s);
  EXPECT_THAT(runs, ElementsAre("a", "b"));
  loop.run(1s);
  EXPECT_EQ(runs.size(), 3);
  loop.run(1min);
  EXPECT_THAT(runs, ElementsAre("a", "b", "c"));
}

TEST_F(Kube, WorkQueueRestsAKeyThatKeptTheLoopLong) {
  std::vector<std::string> runs;
  WorkQueue queue(loop, [&](const std::string& key) {
    runs.push_back(key);
    if (key == "slow") loop.spend(500ms);
  });
  queue.add("slow");
  loop.run();
  for (const char* key : {"slow", "quick"}) queue.add(key);
  loop.run(1999ms);
  EXPECT_THAT(runs, ElementsAre("slow", "quick"));
  loop.run(1ms);
  EXPECT_EQ(runs.size(), 3);
  loop.run(1min);
  EXPECT_THAT(runs, ElementsAre("slow", "quick", "slow"));
}

struct Electing : Kube {
  static Response heldBy(const std::string& holder, int version) {
    return {200, dumpJson({{"metadata", {{"resourceVersion", std::to_string(version)}}},
                           {"spec", {{"holderIdentity", holder}}}})};
  }

  bool deposed = false;
  LeaderElection election{
      loop, server, {.identity = "me", .nonce = "2", .onElected = [] {}, .onDeposed = [this] { deposed = true; }}};
};

TEST_F(Electing, TakesALeaseOnlyOnceItHasStoodStillForItsWholeTime) {
  election.start();
  int polls = 0;
  for (; server.next().method == "GET"; loop.run(1s)) server.answer(heldBy("other_1", std::min(++polls, 10)));
  EXPECT_EQ(polls, 10 + LeaderElection::kLeaseTime.count());
  EXPECT_FALSE(election.leading());
  server.answer(heldBy("me_2", 11));
  EXPECT_TRUE(election.leading());
}

TEST_F(Electing, StopsLeadingWithoutRenewalsAndIsDeposedByAnotherHolder) {
  election.start();
  server.answer(heldBy("me_1", 1));
  server.answer(heldBy("me_2", 2));
  EXPECT_TRUE(election.leading());
  loop.run(LeaderElection::kTrustTime);
  EXPECT_FALSE(election.leading());
  server.answer({409});
  loop.run(1s);
  server.answer(heldBy("other_1", 3));
  EXPECT_TRUE(deposed);
}

}  // namespace
}  // namespace trainingjob::kube
