#include "mishaps.h"

namespace trainingjob::simulation {
namespace {

const Diagnosis kBug{Cause::Permanent, "NameError: name 'modle' is not defined"};
const Diagnosis kNoSharedMemory{Cause::SharedMemory,
                                "RuntimeError: DataLoader worker (pid 77) is killed by signal: Bus error. It is "
                                "possible that dataloader's workers are out of shared memory."};

}  // namespace

void Mishaps::strike(const PodPointer& pod) {
  Container& container = nodes_.containerOf(*pod);
  if (!pod->queueGroup.empty() && !pod->isGated && universe_.chance(15)) return queue_.evictGroupOf(*pod);
  if (pod->supervised && universe_.chance(12)) {
    cutOff(container);
    if (universe_.chance(50)) return;
  }
  Script* script = container.nodeLost ? nullptr : scripts_.runningIn(container);
  const int takenAwayPercent = habits_.stormy ? 20 : 45;
  if (script == nullptr || universe_.chance(takenAwayPercent)) return takeAway(container);
  breakScript(*script);
}

void Mishaps::takeAway(Container& container) {
  const PodPointer pod = container.pod;
  referee_.podHarmed(*pod);
  const int kind = container.running && !container.nodeLost ? universe_.upTo(6) : 0;
  if (kind < 2) {
    universe_.tell("someone deletes {}", pod->name);
    server_.deletePod(pod);
  } else if (kind < 4) {
    universe_.tell("a drain evicts {}", pod->name);
    pod->disruptedAt = universe_.loop.now();
    server_.publish(*pod);
    server_.deletePod(pod);
  } else if (kind < 6) {
    universe_.tell("its kubelet evicts {}", pod->name);
    container.evicted = true;
    nodes_.stop(container);
  } else {
    universe_.tell("{} is lost, with {}", pod->node, pod->name);
    nodes_.loseNode(pod->node);
  }
}

void Mishaps::cutOff(Container& container) {
  const bool forGood = universe_.chance(30);
  universe_.tell("{} is cut off from the controller {}", container.pod->name, forGood ? "for good" : "for a while");
  const Time until = forGood ? Time::max() : universe_.loop.now() + universe_.between(1s, 90s);
  container.cutOffUntil = std::max(container.cutOffUntil, until);
  referee_.podCutOff(*container.pod);
}

void Mishaps::breakScript(Script& script) {
  const PodObject& pod = script.pod();
  const bool canHang = pod.supervised && inCollective(script.role());
  const int kind = universe_.upTo(!canHang ? 14 : habits_.limitsStalls ? 29 : 17);
  if (kind == 7 || kind == 8) {
    universe_.tell("{} meets a blip, and the newest save will not load", pod.name);
    scripts_.disk().poisonNewest();
    scripts_.crash(script, {1, kBlip});
  } else if (kind < 2) {
    universe_.tell("{} meets a bug", pod.name);
    scripts_.crash(script, {1, kBug});
  } else if (kind < 3) {
    universe_.tell("{} runs out of memory", pod.name);
    if (!pod.supervised || universe_.chance(50)) return nodes_.killWhole(script);
    scripts_.crash(script, {.code = 137, .oomKilled = true});
  } else if (kind < 5) {
    universe_.tell("a GPU of {} breaks, under {}", pod.node, pod.name);
    scripts_.breakNode(pod.node);
  } else if (kind < 7) {
    universe_.tell("{} fills its /dev/shm", pod.name);
    script.filledSharedMemory = true;
    if (canHang && universe_.chance(50)) return scripts_.hang(script);
    scripts_.crash(script, {1, kNoSharedMemory});
  } else if (kind >= 15) {
    universe_.tell("{} hangs", pod.name);
    scripts_.hang(script);
  } else {
    universe_.tell("{} meets a blip", pod.name);
    scripts_.crash(script, {1, kBlip});
  }
}

}  // namespace trainingjob::simulation
