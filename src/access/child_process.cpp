#include "access/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>
#include <utility>

#include "base/text.h"
#include "net/tls.h"

extern char** environ;  // NOLINT(readability-redundant-declaration): POSIX has no header for it

namespace trainingjob::kube {
namespace {

std::vector<std::string> environmentWith(std::map<std::string, std::string> variables) {
  // The program needs the authorities that net::skipSystemAuthorities() hid from this process.
  if (const auto& file = net::givenAuthoritiesFile()) variables.emplace(net::kAuthoritiesVariable, *file);
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string name(text.substr(0, text.find('=')));
    if (name != net::kAuthoritiesVariable && !variables.contains(name)) entries.emplace_back(text);
  }
  for (const auto& [name, value] : variables) entries.emplace_back(name).append("=").append(value);
  return entries;
}

}  // namespace

ChildProcess::ChildProcess(Command command) : beforeWaiting_(std::move(command.beforeWaiting)) {
  std::vector<std::string> entries = environmentWith(std::move(command.variables));
  std::array<int, 2> output{};
  if (pipe(output.data()) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  for (const int end : output) fcntl(end, F_SETFD, FD_CLOEXEC);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output[1], command.sharesOutput ? STDERR_FILENO + 1 : STDOUT_FILENO);
  if (!command.sharesInput) posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  const int error = posix_spawnp(&pid_, command.words.front().c_str(), &actions, &attributes,
                                 pointersTo(command.words).data(), pointersTo(entries).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);

  close(output[1]);
  output_ = output[0];
  if (command.timeLimit) deadline_ = std::chrono::steady_clock::now() + *command.timeLimit;
  if (error == 0) return;
  close(output_);
  throw std::system_error(error, std::generic_category(), "cannot run " + command.words.front());
}

ChildProcess::~ChildProcess() {
  close(output_);
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

int ChildProcess::millisecondsLeft() const {
  if (!deadline_) return -1;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline_ - std::chrono::steady_clock::now());
  if (left.count() <= 0) throw TimedOut("it ran out of time");
  return static_cast<int>(left.count());
}

bool ChildProcess::readMore() {
  pollfd input{output_, POLLIN, 0};
  do {
    if (beforeWaiting_) beforeWaiting_();
  } while (poll(&input, 1, millisecondsLeft()) <= 0);
  std::array<char, 65536> block{};
  const ssize_t length = ::read(output_, block.data(), block.size());
  if (length > 0) unread_.append(block.data(), length);
  return length > 0;
}

std::string ChildProcess::read() {
  if (unread_.empty()) readMore();
  return std::exchange(unread_, {});
}

std::optional<std::string> ChildProcess::readLine() {
  while (unread_.find('\n') == std::string::npos) {
    if (!readMore()) return unread_.empty() ? std::nullopt : std::optional(std::exchange(unread_, {}));
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

int ChildProcess::wait() {
  constexpr int kPauseMilliseconds = 2;
  int status = 0;
  while (waitpid(pid_, &status, deadline_ ? WNOHANG : 0) == 0)
    poll(nullptr, 0, std::min(kPauseMilliseconds, millisecondsLeft()));
  pid_ = 0;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void replaceThisProcess(std::vector<std::string> words) {
  execvp(words.front().c_str(), pointersTo(words).data());
  throw std::system_error(errno, std::generic_category(), "cannot run " + words.front());
}

}  // namespace trainingjob::kube
