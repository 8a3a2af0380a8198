#include <gtest/gtest.h>

#include "supervisor/output/rank_prefix.h"
#include "supervisor/ray/blame.h"

namespace trainingjob {
namespace {

TEST(Ray, TheHostOfAFailedActorIsFoundByItsAddress) {
  const std::string traceback = "Traceback (most recent call last):\n  File \"train.py\", line 3, in <module>\n";
  const std::string raised = "ray.exceptions.RayTaskError(OSError): ray::Rollout.play() (pid=7, ip=192.0.2.1, x)\n";
  const std::string error = "OSError: it broke";
  const std::vector<std::pair<std::string, std::string>> cases{
      {traceback + raised + error, "worker-1-a1"},
      {"(Worker pid=7, ip=192.0.2.10) " + error + "\n(TrainController pid=8) " + error + "\n" + traceback + error,
       "worker-2-a1"},
      // The chief's own errors, after an actor has printed, or has failed and been survived.
      {"(Worker pid=7, ip=192.0.2.1) step 3\n" + traceback + error, ""},
      {traceback + raised + "KeyError: 3\n" + traceback + error, ""},
      {traceback + "(raylet, ip=192.0.2.1) the disk is nearly full\n" + error, ""},
      {"a node has joined, ip: 192.0.2.1\n" + error, ""},
      {"(Worker pid=7) " + error + "\n" + traceback + error, ""}};
  for (const auto& [output, host] : cases)
    EXPECT_EQ(ray::hostOfFailedActor(output, error, "192.0.2.1 worker-1-a1\n192.0.2.10 worker-2-a1\n"), host) << output;
}

TEST(Ray, OnlyItsOwnPrefixIsTakenFromALine) {
  for (const auto& [line, rest] : {std::pair{"(RayTrainWorker pid=7, ip=192.0.2.1) step 3", "step 3"},
                                   {"(pid=7) [rank0]: step 3", " step 3"},
                                   {"(eval) step 3", "(eval) step 3"}}) {
    std::string_view text = line;
    output::takeRankPrefix(text);
    EXPECT_EQ(text, rest);
  }
}

}  // namespace
}  // namespace trainingjob
