#include "supervisor/stacks/stack_taker.h"

#include <algorithm>
#include <thread>

#include "api/timing.h"
#include "supervisor/stacks/python_dump.h"
#include "supervisor/system.h"
#include "supervisor/trainers.h"

namespace trainingjob {
namespace {

constexpr Duration kTimeToDumpWithoutGil = 300ms;

using Dumps = std::map<pid_t, std::vector<PythonThread>>;

bool isFrozen(const ProcessInfo& process) { return process.state == 'T' || process.state == 't'; }

Dumps dumpAll(const std::vector<ProcessInfo>& processes, bool isRoutine) {
  std::map<pid_t, PythonAgent> pending;
  for (const ProcessInfo& process : processes) {
    // A frozen one would take its signals much later, when they may no longer be safe.
    const auto agent = isFrozen(process) ? std::nullopt : PythonAgent::find(process.pid);
    if (agent && agent->askForDump()) pending.emplace(process.pid, *agent);
  }
  Dumps dumps;
  for (const SteadyTime askedAt = steadyNow(); !pending.empty() && since(askedAt) < kTimeToAnswer;) {
    std::this_thread::sleep_for(20ms);
    std::erase_if(pending, [&](const auto& entry) {
      const std::string text = entry.second.dump();
      return text.ends_with("End\n") && dumps.emplace(entry.first, parsePythonDump(text)).second;
    });
  }
  // One call has held the GIL all that time, so the frames stand still.
  std::erase_if(pending, [&](const auto& entry) {
    return isRoutine || !entry.second.dump().empty() || !entry.second.askForDumpWithoutGil();
  });
  if (!pending.empty()) std::this_thread::sleep_for(kTimeToDumpWithoutGil);
  for (const auto& [pid, agent] : pending) dumps.emplace(pid, parsePythonDump(agent.dump()));
  std::erase_if(dumps, [](const auto& entry) { return entry.second.empty(); });
  return dumps;
}

std::string stateInKernel(const ProcessInfo& process) {
  const std::string channel = isFrozen(process) ? "" : waitChannelOf(process.pid);
  return process.name + " (state " + process.state + (channel.empty() ? "" : ", waiting in " + channel) + ")";
}

// A worker that comes from a fork server is the rank's grandchild.
bool serves(const ProcessInfo& process, pid_t rank, const std::vector<ProcessInfo>& processes) {
  const auto parent = std::ranges::find(processes, process.parent, &ProcessInfo::pid);
  return process.parent == rank || (process.isFork && parent != processes.end() && parent->parent == rank);
}

// Points the stack of a rank that waits for data at the worker that holds it up.
void followIntoWorkers(pid_t rank, const std::vector<ProcessInfo>& processes, const Dumps& dumps, ProcessStack& stack) {
  const PythonThread* busy = nullptr;
  for (const ProcessInfo& process : processes) {
    if (!serves(process, rank, processes)) continue;
    if (process.state == 'T' && isDataLoaderWorker(process)) stack.deadEnd = "a DataLoader worker is frozen";
    if (!dumps.contains(process.pid)) continue;
    const PythonThread& main = dumps.at(process.pid).back();
    if (main.isDataWorker() && main.hasUserFrame() && (busy == nullptr || !main.deadEnd.empty())) busy = &main;
  }
  if (busy == nullptr) return;
  stack.place = busy->place() + ", in a DataLoader worker";
  if (!busy->deadEnd.empty()) stack.deadEnd = busy->deadEnd;
}

ProcessStack stackOfRank(const RankProcess& rank, const std::vector<ProcessInfo>& processes, const Dumps& dumps) {
  const ProcessInfo& process = rank.process;
  ProcessStack stack{.rank = rank.state ? rank.state->rank : std::nullopt, .stopped = isFrozen(process)};
  // A debugger's stop shows as 't', and its user may yet go on.
  if (process.state == 'T') stack.deadEnd = "it is frozen";
  if (!dumps.contains(process.pid)) {
    stack.frames = stack.place = stateInKernel(process);
    return stack;
  }
  const PythonThread& main = dumps.at(process.pid).back();
  stack.place = main.place();
  stack.frames = (process.state == 'D' ? stateInKernel(process) + "\n" : "") + main.text();
  const auto state = rank.agent ? rank.agent->state() : std::nullopt;
  if (state && state->waits()) stack.waitsIn = state->call;
  stack.deadEnd = main.deadEnd;
  if (main.awaitsData()) followIntoWorkers(process.pid, processes, dumps, stack);
  return stack;
}

void addOrCount(ProcessStack stack, std::vector<ProcessStack>& stacks) {
  const auto gist = [](const ProcessStack& s) { return std::tie(s.kind, s.place, s.waitsIn, s.frames, s.deadEnd); };
  const auto alike =
      std::ranges::find_if(stacks, [&](const ProcessStack& known) { return gist(known) == gist(stack); });
  if (alike != stacks.end()) {
    ++alike->count;
  } else if (stacks.size() < kMaxStacksOfAPod) {
    stacks.push_back(std::move(stack));
  }
}

}  // namespace

std::vector<ProcessStack> takeStacks(const std::vector<ProcessInfo>& processes, const std::vector<RankProcess>& ranks,
                                     bool isRoutine) {
  const Dumps dumps = dumpAll(processes, isRoutine);
  std::vector<ProcessStack> stacks;
  std::set<pid_t> ofRanks;
  for (const RankProcess& rank : ranks) {
    addOrCount(stackOfRank(rank, processes, dumps), stacks);
    ofRanks.insert(rank.process.pid);
  }
  for (const ProcessInfo& process : processes) {
    const auto isOfIt = [&](pid_t rank) { return process.pid == rank || serves(process, rank, processes); };
    if (std::ranges::none_of(ofRanks, isOfIt)) continue;
    if (isFrozen(process) && !ofRanks.contains(process.pid))
      addOrCount({.kind = StackKind::Thread, .stopped = true, .frames = stateInKernel(process)}, stacks);
    if (!dumps.contains(process.pid)) continue;
    const std::vector<PythonThread>& threads = dumps.at(process.pid);
    for (const PythonThread& thread : threads) {
      if (!thread.hasUserFrame() || (&thread == &threads.back() && ofRanks.contains(process.pid))) continue;
      const StackKind kind = thread.isDataWorker() ? StackKind::DataWorker : StackKind::Thread;
      addOrCount({.kind = kind, .place = thread.place(), .frames = thread.text()}, stacks);
    }
  }
  return stacks;
}

}  // namespace trainingjob
