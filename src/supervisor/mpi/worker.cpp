#include "supervisor/mpi/worker.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "api/timing.h"
#include "launch/mpi.h"
#include "supervisor/keeper/command.h"
#include "supervisor/keeper/container.h"
#include "supervisor/keeper/family.h"
#include "supervisor/mpi/rank_watch.h"
#include "supervisor/mpi/settings.h"

namespace trainingjob::mpi {
namespace {

constexpr Duration kReapInterval = 200ms;
// A session that outlives an OOM kill by this long did not end of it.
constexpr Duration kTimeToEndOfOomKill = 20s;

// As sshd would, it ends when the command has, and all that holds its output open.
[[noreturn]] void runSession(const Channel& caller) {
  const auto command = caller.receive();
  if (!command || command->kind != Kind::Command) _exit(0);
  std::array<Pipe, 2> output;
  const pid_t shell = fork();
  if (shell < 0) cannotSupervise("fork");
  if (shell == 0) {
    dup2(caller.descriptor(), STDIN_FILENO);
    dup2(output[0].writeEnd.get(), STDOUT_FILENO);
    dup2(output[1].writeEnd.get(), STDERR_FILENO);
    executeWords({"/bin/sh", "-c", command->bytes});
  }
  // The launcher gives up on all ranks when it loses this process, and they may be saving.
  std::signal(SIGTERM, SIG_IGN);
  RankWatch ranks(getpid(), [&](const std::string& news) { caller.send(Kind::RankNews, news); });
  for (Pipe& pipe : output) pipe.writeEnd.close();
  std::vector<pollfd> streams{{output[0].readEnd.get(), POLLIN, 0}, {output[1].readEnd.get(), POLLIN, 0}};
  for (std::array<char, 65536> block{}; streams[0].fd >= 0 || streams[1].fd >= 0;) {
    ranks.await(streams);
    for (pollfd& stream : streams) {
      if (stream.revents == 0) continue;
      const ssize_t length = read(stream.fd, block.data(), block.size());
      if (length <= 0) stream.fd = -1;
      if (length > 0)
        caller.send(&stream == streams.data() ? Kind::Output : Kind::Error,
                    {block.data(), static_cast<std::size_t>(length)});
    }
  }
  int status = 0;
  waitpid(shell, &status, 0);
  caller.send(Kind::Exit, std::to_string(exitCodeOfStatus(status)));
  // To close with input unread would reset the connection, and could lose the exit code.
  shutdown(caller.descriptor(), SHUT_WR);
  for (std::array<char, 4096> unread{}; awaitReadable(caller.descriptor(), peers::kTimeToShowKey) &&
                                        read(caller.descriptor(), unread.data(), unread.size()) > 0;) {
  }
  _exit(0);
}

}  // namespace

void serveLaunches() {
  const Descriptor listener = peers::listenForPeers(jobPort());
  // With a handler, it is not taken for a wrapper that a planned save must hold still.
  std::signal(SIGTERM, [](int) { _exit(keeper::exitCodeOfSignal(SIGTERM)); });
  peers::Doorkeeper doorkeeper(jobPort(), keyPath());
  std::int64_t oomKills = countOomKills();
  std::optional<SteadyTime> lastOomKill;
  while (true) {
    if (awaitReadable(listener.get(), kReapInterval)) {
      const Channel caller = peers::acceptPeer(listener);
      if (doorkeeper.admits(caller) && fork() == 0) {
        close(listener.get());
        runSession(caller);
      }
    }
    bool sessionEnded = false;
    while (waitpid(-1, nullptr, WNOHANG) > 0) sessionEnded = true;
    if (const std::int64_t before = std::exchange(oomKills, countOomKills()); oomKills > before)
      lastOomKill = steadyNow();
    // The launcher knows only that a rank was killed, so this pod must say why.
    if (sessionEnded && lastOomKill && since(*lastOomKill) < kTimeToEndOfOomKill)
      exitSaying(keeper::exitCodeOfSignal(SIGKILL), "a rank ran out of memory");
  }
}

}  // namespace trainingjob::mpi
