#include "cli/debug/debug.h"

#include <fmt/core.h>

#include "access/child_process.h"
#include "api/attention.h"
#include "base/text.h"
#include "cli/debug/debug_manifest.h"
#include "cli/helper_job.h"
#include "cli/interruption.h"

namespace trainingjob::cli {
namespace {

// The user gets a shell whatever fails here, since that may be what there is to debug. The save is also put where the
// job had it, for a script that looks there. A single file is copied, since the script may write over it.
constexpr const char* kPrepareShell = R"sh(
supervisor=$1 uri=$2 save=$3 place=$4 setup=$5
export TRAINING_COMMAND="$6" HISTFILE=/dev/shm/history
shift 6
{
  [ -z "$setup" ] || { echo "Running spec.setup"; sh -ec "$setup" || echo "spec.setup has failed"; }
  [ -z "$uri" ] || { echo "Fetching $uri"; "$supervisor" fetch-save "$uri" "${save%/*}"; }
  [ -z "$place" ] || ls -d "$save"* >/dev/null || echo "The job has deleted that save since"
  if [ -n "$place" ] && [ -e "$save" ] && [ ! -e "$place" ] && mkdir -p "${place%/*}"; then
    if [ -d "$save" ]; then ln -s "$save" "$place"; else cp "$save" "$place"; fi
  fi
  case $TRAINING_COMMAND in
    *'
'*) echo 'eval "$TRAINING_COMMAND"' ;;
    *) printf '%s\n' "$TRAINING_COMMAND" ;;
  esac >"$HISTFILE"
} </dev/null >&2
exec "$@"
)sh";

void introduce(const DebugPlan& plan, const Job& job, bool opensShell, std::ostream& notes) {
  const auto say = [&](const std::string& line) { notes << printable(line, 2 * kMaxMessageBytes) << '\n'; };
  say("Its volumes are read-only, and what you save here goes with the pod.");
  if (isInBucket(job.spec.checkpoint.dir))
    say("Its credentials can still write to " + job.spec.checkpoint.dir + ", so keep the command from saving there.");
  if (!plan.save.empty()) say("The last save is $TRAINING_RESUME_FROM, " + plan.save);
  if (!plan.whyNoSave.empty()) say("It has no save: " + plan.whyNoSave);
  if (!opensShell) return;
  say(R"(This pod is a group of one. eval "$TRAINING_COMMAND" runs the job's command, which is also in bash's history:)");
  notes << "  " << printable(plan.command, kMaxMessageBytes) << '\n';
}

}  // namespace

int debug(const Target& target, const ExecOptions& options, int gpus, std::ostream& notes) {
  JobClient client(target);
  const Job& job = client.job();
  Replica replica = client.chooseReplica(options.role, options.index);
  if (!options.role && !options.index && !job.status.failures.empty()) replica = job.status.failures.back().replica;
  const DebugPlan plan = planDebugShell(client.object(), replica, gpus);
  notes << fmt::format(
      "Starting a pod like {} of {}, with {}. It goes when you leave, or after an hour.\n", replica.name(), job.name,
      gpus == 0 ? "no GPU (--gpus asks for some)" : fmt::format("{} GPU{}", gpus, gpus > 1 ? "s" : ""));
  std::string told;
  const auto tellWhyItWaits = [&](const Job& shell) {
    const Condition* obstacle = obstacleIn(shell.status);
    if (obstacle != nullptr && std::exchange(told, obstacle->reason) != obstacle->reason)
      notes << "Waiting: " << printable(obstacle->message, kMaxMessageBytes) << '\n';
    return true;
  };
  int exitCode = 0;
  withHelperJob(client.session(), plan.manifest, "open a shell", tellWhyItWaits, [&](const Pod& pod) {
    introduce(plan, job, options.command.empty(), notes);
    const std::vector<std::string> preparation{
        "sh",         "-c",      kPrepareShell,  "sh",           kSupervisorInPod,
        plan.saveUri, plan.save, plan.savePlace, job.spec.setup, plan.command};
    kube::ChildProcess kubectl({.words = kubectlExec(client.session(), pod, preparation, options.command),
                                .sharesInput = true,
                                .sharesOutput = true,
                                .beforeWaiting = DeferredInterruption::check});
    kubectl.read();
    exitCode = kubectl.wait();
  });
  return exitCode;
}

}  // namespace trainingjob::cli
