#include "kube/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>
#include <utility>

#include "kube/tls.h"

namespace trainingjob::kube {
namespace {

std::vector<std::string> environmentWith(std::map<std::string, std::string> variables) {
  // The program needs the authorities that skipSystemAuthorities() hid from this process.
  if (const auto& file = givenAuthoritiesFile()) variables.emplace(kAuthoritiesVariable, *file);
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string name(text.substr(0, text.find('=')));
    if (name != kAuthoritiesVariable && !variables.contains(name)) entries.emplace_back(text);
  }
  for (const auto& [name, value] : variables) entries.emplace_back(name).append("=").append(value);
  return entries;
}

std::vector<char*> pointersTo(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (std::size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

std::array<int, 2> makePipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  return ends;
}

// Runs after a fork of several threads, so it may not allocate.
void replaceProcess(char** words, char** environment, bool sharesInput, int output) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  std::signal(SIGPIPE, SIG_DFL);
  dup2(output, STDOUT_FILENO);
  if (!sharesInput) dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
  execvpe(words[0], words, environment);
}

}  // namespace

ChildProcess::ChildProcess(Command command) {
  std::vector<std::string> entries = environmentWith(std::move(command.variables));
  std::vector<char*> environment = pointersTo(entries);
  std::vector<char*> words = pointersTo(command.words);
  const auto output = makePipe();
  const auto failure = makePipe();
  pid_ = fork();
  if (pid_ == 0) {
    replaceProcess(words.data(), environment.data(), command.sharesInput, output[1]);
    const int cause = errno;
    [[maybe_unused]] const auto written = write(failure[1], &cause, sizeof cause);
    _exit(127);
  }
  int error = pid_ < 0 ? errno : 0;
  close(output[1]);
  close(failure[1]);
  if (TEMP_FAILURE_RETRY(read(failure[0], &error, sizeof error)) > 0) wait();
  close(failure[0]);
  output_ = output[0];
  if (error == 0) return;
  close(output_);
  throw std::system_error(error, std::generic_category(), "cannot run " + command.words.front());
}

ChildProcess::~ChildProcess() {
  close(output_);
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  wait();
}

std::optional<std::string> ChildProcess::readLine() const {
  std::string line;
  for (char byte = 0; TEMP_FAILURE_RETRY(read(output_, &byte, 1)) == 1; line += byte) {
    if (byte == '\n') return line;
  }
  return line.empty() ? std::nullopt : std::optional(line);
}

int ChildProcess::wait() {
  int status = 0;
  const pid_t pid = std::exchange(pid_, 0);
  TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace trainingjob::kube
