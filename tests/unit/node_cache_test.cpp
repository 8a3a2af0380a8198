#include "controller/node_cache.h"

#include <gtest/gtest.h>

#include "base/json.h"
#include "controller/node_leases.h"
#include "support/manual_loop.h"

namespace trainingjob {
namespace {

struct Nodes : testing::Test {
  Nodes() {
    for (const char* name : {"a", "b", "c"}) cache.apply({{"metadata", {{"name", name}}}});
    leases.keepChecking();
    renewFor(20s, {"a", "b", "c"});
  }

  void renewFor(Duration time, const std::vector<std::string>& names) {
    for (const Duration end = loop.uptime() + time; loop.uptime() < end; loop.run(10s)) {
      for (const std::string& name : names) {
        leases.apply({{"metadata", {{"name", name}}},
                      {"spec", {{"renewTime", formatTime(loop.now())}, {"leaseDurationSeconds", leaseSeconds}}}});
      }
    }
  }

  int leaseSeconds = 40;
  kube::ManualLoop loop;
  NodeCache cache{loop, [](const std::string&) {}};
  NodeLeases leases{loop, [this](const std::string& node, bool hasLapsed) { cache.noteLease(node, hasLapsed); }};
};

TEST_F(Nodes, OneIsSilentWhileItsLeaseHasLapsed) {
  renewFor(10s, {"b", "c"});
  EXPECT_FALSE(cache.silenceOf("a"));
  renewFor(10s, {"b", "c"});
  EXPECT_TRUE(cache.silenceOf("a"));
  EXPECT_FALSE(cache.isMarkedSilent("a") || cache.silenceOf("b") || cache.mostAreSilent());
  renewFor(10s, {"a", "b", "c"});
  EXPECT_FALSE(cache.silenceOf("a"));
}

TEST_F(Nodes, AnOutageOfTheWatchOrTheApiServerSilencesNone) {
  loop.run(5min);
  renewFor(10s, {"b"});
  EXPECT_FALSE(cache.silenceOf("a") || cache.silenceOf("c"));
}

TEST_F(Nodes, ALongerLeaseGetsLonger) {
  leaseSeconds = 120;
  renewFor(10s, {"a", "b"});
  renewFor(60s, {"b"});
  EXPECT_FALSE(cache.silenceOf("a"));
}

TEST_F(Nodes, OnlyAShutdownAmongTheReasonsToBeUnreadyIsANotice) {
  for (const std::string message : {"[PLEG is not healthy, node is shutting down]", "container runtime is down"}) {
    const Json ready{{"type", "Ready"}, {"status", "False"}, {"message", message}};
    cache.apply({{"metadata", {{"name", "a"}}}, {"status", {{"conditions", {ready}}}}});
    EXPECT_EQ(cache.noticeOf("a").value_or(NodeNotice()).urgent, message.starts_with('['));
  }
}

TEST_F(Nodes, KarpentersTaintIsUrgentOnlyOnASpotNode) {
  for (const std::string type : {"spot", "on-demand"}) {
    cache.apply({{"metadata", {{"name", "a"}, {"labels", {{"karpenter.sh/capacity-type", type}}}}},
                 {"spec", {{"taints", {{{"key", "karpenter.sh/disrupted"}}}}}}});
    EXPECT_EQ(cache.noticeOf("a").value_or(NodeNotice{.urgent = type != "spot"}).urgent, type == "spot");
  }
}

TEST_F(Nodes, OnlyAFaultOfTheGpusAmongTheConditionsIsANotice) {
  const std::vector<std::tuple<std::string, std::string, bool>> cases{
      {"GpuMemWatch", "True", true},     {"SysLogsXIDError", "True", true},        {"GPUMissing", "True", true},
      {"GpuMemWatch", "False", false},   {"GpuMemWatch", "Unknown", false},        {"GPUHealthy", "True", false},
      {"GPUDriverReady", "True", false}, {"FrequentKubeletRestart", "True", false}};
  for (const auto& [type, status, isNotice] : cases) {
    const Json node{{"metadata", {{"name", "a"}}},
                    {"status", {{"conditions", {{{"type", type}, {"status", status}}}}}}};
    cache.apply(cache.parse(node.dump()));
    EXPECT_EQ(cache.noticeOf("a").has_value(), isNotice) << type << status;
  }
}

}  // namespace
}  // namespace trainingjob
