#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "base/text.h"
#include "cli/checkpoints.h"
#include "cli/convert/convert.h"
#include "cli/debug/debug.h"
#include "cli/delete.h"
#include "cli/diagnose.h"
#include "cli/download.h"
#include "cli/exec.h"
#include "cli/history.h"
#include "cli/list.h"
#include "cli/logs/logs.h"
#include "cli/run/run.h"
#include "cli/save.h"
#include "cli/stacks.h"
#include "cli/status.h"
#include "cli/suggestions.h"
#include "cli/suspend.h"
#include "cli/tensorboard.h"
#include "cli/wait.h"

namespace {

using namespace trainingjob;
using namespace trainingjob::cli;

constexpr int kJobFailed = 1;
constexpr int kError = 2;

void addConnectionFlags(CLI::App& app, Target& target) {
  app.add_option("-n,--namespace", target.ns, "The job's namespace; by default the context's");
  app.add_option("--context", target.context, "The kubeconfig's context to use");
  app.add_option("--kubeconfig", target.kubeconfig, "The kubeconfig; by default $KUBECONFIG or ~/.kube/config");
  app.add_option("--as", target.as.user, "The user to act as");
  app.add_option("--as-group", target.as.groups, "A group to act as; may be repeated")->allow_extra_args(false);
  app.add_option("--as-uid", target.as.uid, "The UID to act as");
}

CLI::App* addJobCommand(CLI::App& app, Target& target, const std::string& name, const std::string& purpose) {
  CLI::App* command = app.add_subcommand(name, purpose);
  command->add_option("NAME", target.name, "The TrainingJob")->required();
  addConnectionFlags(*command, target);
  return command;
}

void addFormatFlag(CLI::App& command, bool& asJson, const std::string& usual = "text") {
  command
      .add_option_function<std::string>(
          "-o,--output", [&](const std::string& format) { asJson = format == "json"; }, "The format")
      ->check(CLI::IsMember(std::vector<std::string>{usual, "json"}));
}

template <class Enum>
CLI::Option* addChoice(CLI::App& command, const std::string& flag, std::optional<Enum>& value,
                       const std::string& help) {
  const std::vector<std::string> names(kNames<Enum>.begin(), kNames<Enum>.end());
  return command
      .add_option_function<std::string>(
          flag, [&](const std::string& name) { value = fromName<Enum>(name); }, help)
      ->transform(CLI::IsMember(names, CLI::ignore_case));
}

CLI::Option* addReplicaFlags(CLI::App& command, std::optional<Role>& role, std::optional<int>& index) {
  addChoice(command, "--role", role, "The replica's role");
  return command.add_option("--index", index, "The replica's index; without --role, a worker's")
      ->check(CLI::Range(0, kMaxReplicas - 1));
}

void addSecretFlag(CLI::App& command, std::vector<std::string>& secrets) {
  command
      .add_option("--secret", secrets,
                  "A Secret whose keys become variables, such as a bucket's credentials; may be repeated")
      ->allow_extra_args(false);
}

void addHomeFlags(CLI::App& command, HomeFlags& flags) {
  command.add_option("--claim", flags.claim, "For a job that was deleted: its checkpoint claim");
  command.add_option("--store", flags.store, "For a job that was deleted: its store");
  addSecretFlag(command, flags.secrets);
  command.add_option("--service-account", flags.serviceAccount,
                     "That of the pod which reads them; by default the chief's");
  command.add_option("--run-as", flags.user, "The user ID of that pod, for files that only their owner may read")
      ->check(CLI::Range(0, std::numeric_limits<int>::max()));
}

void addRunFlags(CLI::App& command, RunOptions& options) {
  JobChanges& changes = options.changes;
  command.add_option("--image", changes.image, "The container image");
  command.add_option("--name", changes.name, "The new job's name; by default one is made up");
  command.add_option("--nodes", changes.nodes, "How many pods train")->check(CLI::Range(1, kMaxReplicas));
  command.add_option("--gpus", changes.gpus, "GPUs in each")->check(CLI::Range(0, 1024));
  command.add_option("--claim", changes.claim, "A PersistentVolumeClaim for checkpoints and logs");
  command.add_option("--store", changes.store, "A bucket in its place: s3://, gs:// or az://BUCKET/PREFIX");
  addSecretFlag(command, changes.secrets);
  command.add_option("--checkpoint-dir", changes.checkpointDir,
                     "Where the script saves; with a claim or a store, by default /checkpoints");
  command.add_option("--setup", changes.setup,
                     "For a shell, once in each pod before its first command: 'pip install -r requirements.txt'");
  addChoice(command, "--framework", changes.framework,
            "Whose variables the pods get; by default PyTorch's, or MPI's for mpirun");
  command.add_option("-e,--env", changes.env, "NAME=VALUE; may be repeated")->allow_extra_args(false);
  command
      .add_option("--include", options.folder.include,
                  "Ship what matches, whatever would leave it out; may be repeated")
      ->allow_extra_args(false);
  command.add_option("--exclude", options.folder.exclude, "Leave out what matches; may be repeated")
      ->allow_extra_args(false);
  command.add_flag("-d,--detach", options.detach, "Print the job's name, and do not follow it");
  command.add_flag("--dry-run", options.dryRun, "Print the manifest, and create nothing");
  addFormatFlag(command, options.json, "yaml");
}

void addRunAndRerun(CLI::App& app, Target& target, RunOptions& options, int& exitCode) {
  CLI::App* run =
      app.add_subcommand("run", "Run the command after -- in a copy of this folder, and follow it to its end");
  addRunFlags(*run, options);
  run->add_option("-f,--filename", options.baseFile, "A TrainingJob, whole or in part, for all that has no flag");
  addConnectionFlags(*run, target);
  run->footer(
      "Example:\n  kubectl trainingjob run --image my/pytorch --nodes 4 --gpus 8 --claim data -- torchrun train.py");
  run->callback([&] { exitCode = runJob(target, options, std::cout, std::cerr) ? 0 : kJobFailed; });

  CLI::App* rerun = addJobCommand(app, target, "rerun", "Make a new job from an old one, with any command after --");
  addRunFlags(*rerun, options);
  CLI::Option* code =
      rerun->add_flag("--code", options.shipsFolder, "Ship this folder, in place of the old job's code");
  for (const char* flag : {"--include", "--exclude"}) rerun->get_option(flag)->needs(code);
  rerun->add_flag("--fresh", options.fresh, "Start from nothing, and not from the old job's checkpoint");
  rerun->footer(
      "Examples:\n  kubectl trainingjob rerun resnet --code\n  kubectl trainingjob rerun resnet --fresh -- torchrun "
      "train.py --lr 1e-4");
  rerun->callback([&] { exitCode = rerunJob(target, options, std::cout, std::cerr) ? 0 : kJobFailed; });
}

void addList(CLI::App& app, Target& target, ListOptions& options) {
  CLI::App* command = app.add_subcommand("list", "Show jobs with their progress and their cost");
  command->add_flag("-A,--all-namespaces", options.allNamespaces, "In every namespace");
  command->add_option("-l,--selector", options.labelSelector, "Only those with these labels, such as team=vision");
  command->add_option("--field-selector", options.fieldSelector, "The same for metadata.name and metadata.namespace");
  command->add_option("-m,--metric", options.metrics, "A metric that gets a column; may be repeated")->delimiter(',');
  command->add_option("--sort-by", options.sortBy, "A column, a metric, an argument, or age; the lowest comes first");
  command->add_flag("-r,--reverse", options.reverse, "The highest comes first");
  addFormatFlag(*command, options.json);
  addConnectionFlags(*command, target);
  command->footer(
      "Examples:\n  kubectl trainingjob list -A\n  kubectl trainingjob list -l sweep=lr --sort-by eval_loss -m "
      "accuracy");
  command->callback([&] { listJobs(target, options, std::cout, std::cerr); });
}

CLI::App* addJobsCommand(CLI::App& app, Target& target, WaitOptions& jobs, const std::string& name,
                         const std::string& purpose) {
  CLI::App* command = app.add_subcommand(name, purpose);
  command->add_option("NAME", jobs.names, "The TrainingJobs");
  command->add_option("-l,--selector", jobs.selector, "In place of names, those with these labels, such as sweep=lr");
  addConnectionFlags(*command, target);
  return command;
}

void addWait(CLI::App& app, Target& target, WaitOptions& options, int& exitCode) {
  CLI::App* command =
      addJobsCommand(app, target, options, "wait", "Wait for jobs to end; exit 0 if all succeeded and 1 if any failed");
  command->add_option_function<std::string>(
      "--timeout", [&](const std::string& text) { options.timeout = parseTimeout(text); },
      "Exit 2 after this long, such as 90s or 12h");
  command->footer("Example:\n  kubectl trainingjob wait resnet vit && ./publish-models");
  command->callback([&] { exitCode = waitForJobs(target, options, std::cout, std::cerr) ? 0 : kJobFailed; });
}

void addStatusAndHistory(CLI::App& app, Target& target, WaitOptions& jobs, bool& asJson) {
  CLI::App* status = addJobsCommand(app, target, jobs, "status",
                                    "Show a job's progress, loss, checkpoint and failures, or compare several");
  addFormatFlag(*status, asJson);
  status->footer("Examples:\n  kubectl trainingjob status resnet -n team\n  kubectl trainingjob status -l sweep=lr");
  status->callback([&] { showStatus(target, jobs.names, jobs.selector, asJson); });
  CLI::App* history = addJobCommand(app, target, "history", "Show each attempt, why it ended, and what that cost");
  addFormatFlag(*history, asJson);
  history->footer("Example:\n  kubectl trainingjob history resnet")->callback([&] {
    showHistory(target, asJson, std::cout);
  });
}

void addExec(CLI::App& app, Target& target, ExecOptions& options) {
  CLI::App* command =
      addJobCommand(app, target, "exec", "Open a shell in a replica, or run the command after -- there");
  addReplicaFlags(*command, options.role, options.index);
  command->footer(
      "Examples:\n  kubectl trainingjob exec resnet --index 1\n  kubectl trainingjob exec resnet -- nvidia-smi");
  command->callback([&] { execIn(target, options); });
}

void addDebug(CLI::App& app, Target& target, ExecOptions& options, int& gpus, int& exitCode) {
  CLI::App* command = addJobCommand(
      app, target, "debug", "Open a shell in a new pod like the failed replica's, or run the command after -- there");
  addReplicaFlags(*command, options.role, options.index);
  command->add_option("--gpus", gpus, "GPUs for it; by default none")->check(CLI::Range(0, 1024));
  command->footer(
      "Examples:\n  kubectl trainingjob debug resnet --gpus 1\n  kubectl trainingjob debug resnet -- pip list");
  command->callback([&] { exitCode = debug(target, options, gpus, std::cerr); });
}

void addDelete(CLI::App& app, Target& target, std::vector<std::string>& names) {
  CLI::App* command =
      app.add_subcommand("delete", "End jobs and remove them; what is on their claims or in their stores stays");
  command->add_option("NAME", names, "The TrainingJobs")->required();
  addConnectionFlags(*command, target);
  command->footer("Example:\n  kubectl trainingjob delete resnet");
  command->callback([&] { deleteJobs(target, names, std::cout, std::cerr); });
}

void addCompletion(CLI::App& app, std::string& kind) {
  CLI::App* command = app.add_subcommand("completion", "Print a script that completes commands, flags and jobs' names");
  command
      ->add_option("FOR", kind, "kubectl, which then completes them in every shell; or bash, for kubectl-trainingjob")
      ->check(CLI::IsMember({"kubectl", "bash"}));
  command->footer(
      "Example:\n  kubectl trainingjob completion | install /dev/stdin ~/.local/bin/kubectl_complete-trainingjob");
  command->callback([&] { std::cout << completionScript(kind); });
}

void addWatch(CLI::App& app, Target& target, int& exitCode) {
  addJobCommand(app, target, "watch", "Show a job live until it ends; exit 0 if it succeeded and 1 if it failed")
      ->footer("Example:\n  kubectl trainingjob watch resnet && ./publish-model")
      ->callback([&] { exitCode = watch(target) ? 0 : kJobFailed; });
}

void addLogs(CLI::App& app, Target& target, LogsOptions& options) {
  CLI::App* command = addJobCommand(app, target, "logs", "Print the log of the chief, of another replica, or of all");
  CLI::Option* index = addReplicaFlags(*command, options.role, options.index);
  command->add_flag("--all", options.all, "Of every replica, interleaved and prefixed")->excludes(index);
  constexpr int kMost = std::numeric_limits<int>::max();
  command->add_option("--attempt", options.attempt, "Only of this attempt")->check(CLI::Range(1, kMost));
  command->add_option("--tail", options.tail, "Only so many of each replica's last lines")->check(CLI::Range(0, kMost));
  addHomeFlags(*command, options.home);
  command->add_flag("-f,--follow", options.follow, "Follow across restarts, until the job ends");
  command->footer(
      "Examples:\n  kubectl trainingjob logs resnet -f\n  kubectl trainingjob logs resnet --attempt 2 --all --tail 50");
  command->callback([&] { showLogs(target, options, std::cout, std::cerr); });
}

void addDownload(CLI::App& app, Target& target, DownloadOptions& options) {
  CLI::App* command = addJobCommand(app, target, "download", "Copy a job's folder from its claim or its store");
  command->add_option("DIR", options.folder, "The local folder, which is made if it is missing")->required();
  command->add_flag("--checkpoint", options.onlyCheckpoint, "Only the newest save");
  addHomeFlags(*command, options.home);
  command->footer(
      "Examples:\n  kubectl trainingjob download resnet ./resnet\n  kubectl trainingjob download resnet ./best "
      "--checkpoint --store s3://models/runs --secret s3-keys");
  command->callback([&] { download(target, options); });
}

void addStacks(CLI::App& app, Target& target, bool& onlyLastStall) {
  CLI::App* command =
      addJobCommand(app, target, "stacks", "Show where each rank is in its code, and was in the last stall");
  command->add_flag("--last-stall", onlyLastStall, "Show only that, which needs no right to edit the job");
  command->footer("Example:\n  kubectl trainingjob stacks resnet");
  command->callback([&] { showStacks(target, onlyLastStall, std::cout); });
}

void addSave(CLI::App& app, Target& target, int& seconds) {
  CLI::App* command = addJobCommand(app, target, "save", "Have a job save now and go on, and print the save's path");
  command->add_option("--timeout", seconds, "How many seconds to wait for the save")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  command->footer("Example:\n  kubectl trainingjob save resnet && kubectl trainingjob download resnet . --checkpoint");
  command->callback([&] { saveNow(target, Seconds(seconds), std::cout, std::cerr); });
}

void addSuspendAndResume(CLI::App& app, Target& target) {
  addJobCommand(app, target, "suspend", "Stop a job's pods, and keep its checkpoint")
      ->footer("Example:\n  kubectl trainingjob suspend resnet")
      ->callback([&] { setSuspended(target, true, std::cout); });
  addJobCommand(app, target, "resume", "Start a suspended job again, from its checkpoint")
      ->footer("Example:\n  kubectl trainingjob resume resnet")
      ->callback([&] { setSuspended(target, false, std::cout); });
}

void addTensorBoard(CLI::App& app, Target& target, int& port) {
  CLI::App* command =
      addJobCommand(app, target, "tensorboard", "Forward a job's TensorBoard, and print the local link");
  command->add_option("--port", port, "The local port; by default any free one")->check(CLI::Range(0, 65535));
  command->footer("Example:\n  kubectl trainingjob tensorboard resnet --port 6006");
  command->callback([&] { forwardTensorBoard(target, port, std::cout); });
}

void addCheckpoints(CLI::App& app, std::string& folder, bool& asJson) {
  CLI::App* command =
      app.add_subcommand("checkpoints", "Show the saves in a local folder, and which a job resumes from");
  command->add_option("DIR", folder, "The folder")->required()->check(CLI::ExistingDirectory);
  addFormatFlag(*command, asJson);
  command->footer("Example:\n  kubectl trainingjob checkpoints ./output");
  command->callback([&] { showCheckpoints(folder, asJson, std::cout); });
}

void addDiagnose(CLI::App& app, DiagnoseOptions& options) {
  CLI::App* command = app.add_subcommand("diagnose", "Say why a container failed, from its log on standard input");
  command->add_option("--exit-code", options.exitCode, "The container's exit code")->required();
  command->add_option("--reason", options.reason, "Kubernetes' reason, such as OOMKilled or StartError");
  command->add_option("-f,--filename", options.jobFile, "Apply the rules of this TrainingJob")
      ->check(CLI::ExistingFile);
  addFormatFlag(*command, options.json);
  command->footer("Example:\n  kubectl logs POD | kubectl trainingjob diagnose --exit-code 1 -f job.yaml");
  command->callback([&] { diagnose(options, std::cin, std::cout); });
}

void addConvert(CLI::App& app, std::vector<std::string>& files) {
  CLI::App* command = app.add_subcommand("convert", "Turn Kubeflow jobs into TrainingJobs, and warn of what differs");
  command->add_option("-f,--filename", files, "YAML or JSON; - for standard input; may be repeated")->required();
  command->footer("Example:\n  kubectl trainingjob convert -f pytorchjob.yaml | kubectl apply -f -");
  command->callback([&] { convert(files, std::cout, std::cerr); });
}

bool takesUsersCommand(const std::string& name) {
  return name == "run" || name == "rerun" || name == "exec" || name == "debug";
}

// Takes a user's command off the words. The parser would read meanings into it, such as a list into "[1,2]".
std::vector<std::string> takeUsersCommand(std::vector<std::string>& words) {
  const auto dashes = std::ranges::find(words, "--");
  if (dashes == words.end() || std::none_of(words.begin(), dashes, takesUsersCommand)) return {};
  std::vector<std::string> command(dashes + 1, words.end());
  words.erase(dashes, words.end());
  return command;
}

int explain(const CLI::App& app, const CLI::ParseError& error) {
  if (error.get_exit_code() == 0) return app.exit(error);
  std::string words = suggestion(app);
  const bool takesCommand = std::ranges::any_of(app.get_subcommands(), takesUsersCommand, &CLI::App::get_name);
  if (words.empty()) words = printable(error.what(), 500) + "; see --help";
  if (takesCommand && !app.remaining(/*recurse=*/true).empty()) words += "\nThe command to run goes after --";
  std::cerr << "error: " << words << '\n';
  return kError;
}

int run(std::vector<std::string> words) {
  CLI::App app("Works with TrainingJobs.", "kubectl trainingjob");
  app.set_version_flag("--version", TRAININGJOB_VERSION);
  app.require_subcommand(1);
  app.footer(
      "Examples:\n  kubectl trainingjob run --image my/pytorch -- python train.py\n  kubectl trainingjob logs resnet "
      "-f -n team\n\n"
      "Exits 0 when all is well, 1 when a followed job failed, and 2 on any error.");
  int exitCode = 0;
  Target target;
  addConnectionFlags(app, target);
  RunOptions runOptions;
  addRunAndRerun(app, target, runOptions, exitCode);
  ListOptions listOptions;
  addList(app, target, listOptions);
  bool asJson = false;
  WaitOptions jobs;
  addStatusAndHistory(app, target, jobs, asJson);
  addWatch(app, target, exitCode);
  addWait(app, target, jobs, exitCode);
  LogsOptions logsOptions;
  addLogs(app, target, logsOptions);
  DownloadOptions downloadOptions;
  addDownload(app, target, downloadOptions);
  bool onlyLastStall = false;
  addStacks(app, target, onlyLastStall);
  ExecOptions execOptions;
  addExec(app, target, execOptions);
  int gpusToDebug = 0;
  addDebug(app, target, execOptions, gpusToDebug, exitCode);
  int secondsForSave = 600;
  addSave(app, target, secondsForSave);
  addSuspendAndResume(app, target);
  std::vector<std::string> namesToDelete;
  addDelete(app, target, namesToDelete);
  int localPort = 0;
  addTensorBoard(app, target, localPort);
  DiagnoseOptions diagnoseOptions;
  addDiagnose(app, diagnoseOptions);
  std::string checkpointFolder;
  addCheckpoints(app, checkpointFolder, asJson);
  std::vector<std::string> filesToConvert;
  addConvert(app, filesToConvert);
  std::string completionKind = "kubectl";
  addCompletion(app, completionKind);

  if (!words.empty() && words.front() == "__complete") {
    printCompletions(app, std::span(words).subspan(1), std::cout);
    return 0;
  }
  runOptions.changes.command = execOptions.command = takeUsersCommand(words);
  std::ranges::replace(words, std::string("--dry-run=client"), std::string("--dry-run"));
  // The parser takes them from the end.
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    return explain(app, error);
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return kError;
  }
  return exitCode;
}

}  // namespace

int main(int argc, char** argv) {
  const int exitCode = run({argv + 1, argv + argc});
  // Skips the destructors, which a thread that still reads a log could race with.
  std::_Exit(std::cout.flush() ? exitCode : kError);
}
