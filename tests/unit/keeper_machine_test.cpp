#include <gmock/gmock.h>

#include <csignal>
#include <random>

#include "supervisor/machine/machine.h"

namespace trainingjob::keeper {
namespace {

using Order = Directive::Order;

event::Directed directed(Order order, int attempt) {
  return {{order, attempt, order == Order::Run ? std::optional(RunValues{attempt}) : std::nullopt}};
}

// The machine around one process, which ends when it is killed, or at SIGTERM unless it is deaf.
struct MachineBench {
  void give(const Event& event) {
    for (const Action& each : step(state, event, now)) std::visit([&](const auto& one) { act(one); }, each);
  }
  void pass(Duration time) {
    for (const Instant end = now + time; !exitCode && now < end; now += timeToNextTick(state, now)) {
      for (std::size_t stage = std::variant_npos; std::exchange(stage, state.stage.index()) != state.stage.index();) {
        if (const auto code = std::exchange(endsWith, std::nullopt)) finish(*code);
        if (std::exchange(isCleaning, false)) give(event::CleanedUp{});
        give(event::Tick{.remains = runs ? Remains::Others : Remains::Nothing, .observerHasFinished = true});
      }
    }
  }
  void after(const Event& event) {
    give(event);
    pass(1s);
  }
  void finish(int code) {
    if (std::exchange(runs, false)) give(event::CommandEnded{code});
  }

  void act(const action::Start& start) {
    EXPECT_FALSE(std::exchange(runs, true)) << "two commands run";
    started.push_back(start.run.attempt);
    wasSignalled = false;
  }
  void act(action::Forward /*forward*/) {
    wasSignalled |= runs;
    if (runs && !isDeaf) endsWith = 0;
  }
  void act(action::KillAll /*kill*/) {
    if (runs) endsWith = exitCodeOfSignal(SIGKILL);
  }
  void act(action::CleanUp /*clean*/) { isCleaning = true; }
  void act(const action::TellStopped& stopped) {
    EXPECT_FALSE(runs) << "it is said to have stopped, and runs";
    stoppedThrough = stopped.throughAttempt;
  }
  void act(const action::TellFailure& /*failure*/) { ++failures; }
  void act(const action::TellLeaving& leaving) { wasToldToStop = leaving.end.toldToStop; }
  void act(action::Exit exit) { exitCode = exit.code; }
  void act(const auto& /*other*/) {}

  Instant now{};
  State state = initialState(PodSettings{.firstAttempt = 1}, now);
  bool runs = true, isDeaf = false, isCleaning = false, wasSignalled = false, wasToldToStop = false;
  std::optional<int> endsWith, exitCode;
  std::vector<int> started{1};
  int stoppedThrough = 0, failures = 0;
};

TEST(KeeperMachine, ItStaysAfterAFailureAndRunsTheNextAttempt) {
  MachineBench pod;
  pod.finish(1);
  pod.after(directed(Order::Run, 1));
  EXPECT_EQ(std::tuple(pod.failures, pod.exitCode), std::tuple(1, std::nullopt));
  pod.after(directed(Order::Stop, 1));
  EXPECT_EQ(pod.stoppedThrough, 1);
  pod.after(directed(Order::Run, 2));
  pod.finish(0);
  pod.pass(1s);
  EXPECT_EQ(std::tuple(pod.started, pod.exitCode, pod.wasToldToStop), std::tuple(std::vector{1, 2}, 0, false));
}

TEST(KeeperMachine, DirectivesMayBeRepeatedLostOrOvertaken) {
  const std::vector<std::pair<std::vector<std::pair<Order, int>>, std::vector<int>>> cases{
      {{{Order::Run, 1}, {Order::Run, 1}}, {1}},
      {{{Order::Run, 2}}, {1, 2}},
      {{{Order::Run, 2}, {Order::Stop, 1}, {Order::Run, 2}}, {1, 2}},
      {{{Order::Stop, 2}, {Order::Run, 2}}, {1}},
      {{{Order::Run, 3}, {Order::Run, 2}}, {1, 3}}};
  for (const auto& [directives, started] : cases) {
    MachineBench pod;
    for (const auto& [order, attempt] : directives) pod.after(directed(order, attempt));
    EXPECT_EQ(std::pair(pod.started, pod.failures), std::pair(started, 0));
  }
}

TEST(KeeperMachine, ACommandThatIsDeafIsKilledWhenItsGraceIsOver) {
  MachineBench pod{.isDeaf = true};
  pod.give(directed(Order::Stop, 1));
  pod.pass(kUsualGrace - 1s);
  EXPECT_TRUE(pod.runs);
  pod.pass(2s);
  EXPECT_EQ(pod.stoppedThrough, 1);
}

TEST(KeeperMachine, ASaveThatBeginsWhileSigtermIsHeldBackIsWaitedFor) {
  MachineBench pod{
      .state = initialState(PodSettings{.firstAttempt = 1, .saveGrace = 60s, .saveSignal = SaveSignal::Term}, {})};
  pod.give(directed(Order::Run, 1));
  pod.give(event::Signal{SIGTERM, /*fromKubelet=*/true});
  for (; pod.now < 10s; pod.now += 100ms) pod.give(event::Tick{.answeredQuestion = 1, .isSaving = pod.now > 1s});
  EXPECT_FALSE(pod.wasSignalled);
  pod.give(event::Tick{.answeredQuestion = 2});
  EXPECT_TRUE(pod.wasSignalled);
}

TEST(KeeperMachine, WithNoControllerItExitsAsItsCommandFailed) {
  MachineBench pod;
  pod.finish(3);
  pod.pass(kHeartbeatExpiry);
  EXPECT_EQ(pod.exitCode, 3);
}

TEST(KeeperMachine, AnyOrderOfEventsKeepsItsPromises) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto below = [&](int limit) { return std::uniform_int_distribution(0, limit - 1)(random); };
    MachineBench pod{.isDeaf = below(3) == 0};
    for (int turn = 0; turn < 30 && !pod.exitCode; ++turn) {
      const int attempt = pod.started.back() + below(3) - 1, kind = below(20);
      if (kind == 0) pod.give(event::Signal{SIGTERM, below(2) == 0});
      if (kind == 1) pod.give(event::Fenced{attempt});
      if (kind == 2 || kind == 3) pod.finish(below(3));
      if (kind > 3) pod.give(directed(static_cast<Order>(below(kNames<Order>.size())), attempt));
      pod.pass(1ms + below(3) * 400ms);
    }
    EXPECT_EQ(std::ranges::adjacent_find(pod.started, std::greater_equal()), pod.started.end());
    EXPECT_FALSE(pod.exitCode == 0 && pod.wasSignalled && !pod.wasToldToStop) << "a stop looks like a success";
    pod.finish(1);
    pod.pass(5min);
    pod.finish(1);
    pod.pass(5min);
    EXPECT_TRUE(pod.exitCode) << "it holds its node with nothing to do";
  }
}

}  // namespace
}  // namespace trainingjob::keeper
