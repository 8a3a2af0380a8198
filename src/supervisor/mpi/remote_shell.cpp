#include "supervisor/mpi/remote_shell.h"

#include <re2/re2.h>
#include <sys/socket.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "api/timing.h"
#include "base/text.h"
#include "launch/mpi.h"
#include "supervisor/keeper/command.h"
#include "supervisor/mpi/rank_log.h"
#include "supervisor/mpi/settings.h"

namespace trainingjob::mpi {
namespace {

constexpr int kSshFailed = 255;

[[noreturn]] void becomeRealSsh(std::vector<std::string> words) {
  const std::string folders = variable("PATH");
  for (const std::string_view folder : split(folders, ':')) {
    words[0] = std::filesystem::path(folder) / "ssh";
    if (words[0] != kMpiRemoteShell && access(words[0].c_str(), X_OK) == 0) executeWords(words);
  }
  exitSaying(kSshFailed, "that host is no pod of this job, and the image has no ssh; leave --host and --hostfile out");
}

Channel callWorker(const RemoteCommand& remote) {
  Channel worker = Channel::dial(remote.host, jobPort());
  worker.send(Kind::Key, readSmallFile(keyPath()));
  const auto answer = worker.receive(kLongestOutage);
  if (!answer) exitSaying(kSshFailed, remote.host + ": Connection refused");
  if (answer->kind != Kind::Accepted) exitSaying(kSshFailed, remote.host + " " + printable(answer->bytes, 200));
  worker.send(Kind::Command, remote.command);
  return worker;
}

void passInputOn(int socket, bool readsInput) {
  std::array<char, 65536> block{};
  for (ssize_t length = 0; readsInput && (length = read(STDIN_FILENO, block.data(), block.size())) > 0;) {
    if (::send(socket, block.data(), length, MSG_NOSIGNAL) != length) break;
  }
  shutdown(socket, SHUT_WR);
}

}  // namespace

std::optional<RemoteCommand> parseSshArguments(std::span<const std::string> arguments) {
  static const RE2 takesNextWord("-[46AaCfGgKkMNnqsTtVvXxYy]*[BbcDEeFIiJLlmOoPpQRSWw]");
  static const RE2 podsHost(R"((?:.*@)?((?:chief|worker)-\d+-a\d+(?:\.[a-z0-9.-]+)?))");
  RemoteCommand remote;
  auto word = arguments.begin();
  // Options may follow the host too.
  for (; word < arguments.end() && (word->starts_with('-') || remote.host.empty()); ++word) {
    if (!word->starts_with('-') && !RE2::FullMatch(*word, podsHost, &remote.host)) return std::nullopt;
    remote.readsInput &= *word != "-n";
    if (RE2::FullMatch(*word, takesNextWord)) ++word;
    if (word == arguments.end()) return std::nullopt;
  }
  for (; word != arguments.end(); ++word) remote.command += (remote.command.empty() ? "" : " ") + *word;
  if (remote.command.empty()) remote.command = "exec sh";
  return remote.host.empty() ? std::nullopt : std::optional(remote);
}

void runRemoteShell(std::vector<std::string> words) {
  auto remote = parseSshArguments(std::span(words).subspan(1));
  if (!remote) becomeRealSsh(std::move(words));
  const std::string own = variable(kMpiOwnHostVariable);
  if (!contains(remote->host, ".")) remote->host += own.substr(std::min(own.find('.'), own.size()));
  if ((remote->host + ".").starts_with(own + ".")) executeWords({"/bin/sh", "-c", remote->command});

  const Channel worker = callWorker(*remote);
  std::thread(passInputOn, worker.descriptor(), remote->readsInput).detach();
  while (const auto frame = worker.receive()) {
    if (frame->kind == Kind::Exit) _exit(parseNumber<int>(frame->bytes).value_or(kSshFailed));
    if (frame->kind == Kind::RankNews) appendToRankLog(printable(frame->bytes, 16), remote->host);
    if (frame->kind == Kind::Output) writeAll(STDOUT_FILENO, frame->bytes);
    if (frame->kind == Kind::Error) writeAll(STDERR_FILENO, frame->bytes);
  }
  exitSaying(kSshFailed, remote->host + ": Connection closed by peer");
}

}  // namespace trainingjob::mpi
