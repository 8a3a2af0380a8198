#include <gtest/gtest.h>

#include "diagnosis/exit_diagnosis.h"
#include "launch/launch.h"
#include "supervisor/mpi/rank_log.h"
#include "supervisor/mpi/remote_shell.h"
#include "support/jobs.h"

namespace trainingjob::mpi {
namespace {

TEST(Mpi, ListsASlotForEachGpuAndFollowsASpare) {
  const Job job = jobWith(R"({"framework": "MPI", "roles": {"chief": {}, "worker": {"replicas": 2, "gpus": 8}}})");
  PodIdentity identity = identityOf(job, {1, {Role::Chief, 0}}, "");
  identity.service = "s";
  const RunValues run{3, "", {{{Role::Chief, 0}, {1}}, {{Role::Worker, 1}, {.attempt = 2, .slot = 7}}}};
  const Variables list = runVariables(identity, run);
  const std::map<std::string, std::string> variables(list.begin(), list.end());
  EXPECT_EQ(variables.at("TRAINING_MPI_HOSTS"), "chief-0-a1.s:1,worker-0-a3.s:8,worker-7-a2.s:8");
  EXPECT_EQ(variables.at("TRAINING_NUM_PROCESSES"), "17");
}

TEST(Mpi, ReadsTheArgumentsThatLaunchersGiveSsh) {
  const std::vector<std::pair<std::vector<std::string>, std::optional<RemoteCommand>>> cases{
      {{"-x", "worker-1-a2.s", "prted", "--x", "-n"}, RemoteCommand{"worker-1-a2.s", "prted --x -n"}},
      {{"-o", "A=no", "-oB=no", "-qp", "22", "-n", "me@chief-0-a1", "-p", "2", "true"},
       RemoteCommand{"chief-0-a1", "true", false}},
      {{"worker-1-a2"}, RemoteCommand{"worker-1-a2", "exec sh"}},
      {{"git@example.com", "worker-1-a2"}, std::nullopt},
      {{"-V"}, std::nullopt},
      {{"-o"}, std::nullopt}};
  for (const auto& [arguments, expected] : cases) EXPECT_EQ(parseSshArguments(arguments), expected) << arguments[0];
}

TEST(Mpi, NamesTheRankThatTheLauncherDoesOrElseTheFirstToEnd) {
  const std::string log =
      "1000 +0 old\n2000 -0 old\n50000 +0 a\n50000 +1 b\n50000 +12 c\n99000 -1 b\n99001 -0 a\n99002 -12 c\n";
  const std::vector<std::tuple<std::string, std::string, bool>> cases{
      {"   Process name: [prterun-a-19232@1,12]\n", "c", false},
      {"  Process name: [[31458,1],0]\n", "a", false},
      {"MPI_ABORT was invoked on rank 12 in communicator", "c", false},
      {"Abort(4) on node 12 (rank 12 in comm 0)", "c", false},
      {"prterun noticed that process rank 12 with PID 2 on node c exited on\nsignal 9 (Killed).", "c", true},
      {"[a:00000] *** An error occurred in Socket closed", "b", true},
      {"MPI_ABORT was invoked on rank 5 in communicator", "", false},
      {"[mpiexec@a] main: process manager error", "b", false}};
  for (const auto& [output, host, waitsForItsWord] : cases) {
    ExitReport words{.diagnosis = Diagnosis{}};
    nameCulprit(output, log, Time(100s), words);
    EXPECT_EQ(words.culpritHost, host) << output;
    EXPECT_EQ(words.diagnosis->lostPeer, waitsForItsWord) << output;
  }
}

TEST(Mpi, TheWordsOfAnAbortDoNotHideTheError) {
  const std::string log = R"(Traceback (most recent call last):
  File "train.py", line 1, in <module>
RuntimeError: CUDA error: uncorrectable ECC error encountered
--------------------------------------------------------------------------
MPI_ABORT was invoked on rank 2 in communicator MPI_COMM_WORLD
  Proc: [[45209,1],2]
  Errorcode: 1

NOTE: invoking MPI_ABORT causes Open MPI to kill all MPI processes.
You may or may not see output from other processes, depending on
exactly when Open MPI kills them.
--------------------------------------------------------------------------
[worker-0-a1:00000] *** An error occurred in Socket closed
[worker-0-a1:00000] *** on a NULL communicator
[worker-0-a1:00000] *** MPI_ERRORS_ARE_FATAL (processes in this communicator will now abort,
)";
  EXPECT_EQ(diagnoseExit(1, "Error", log).cause, Cause::Hardware);
  EXPECT_EQ(diagnoseExit(1, "Error", log).message, "RuntimeError: CUDA error: uncorrectable ECC error encountered");
}

}  // namespace
}  // namespace trainingjob::mpi
