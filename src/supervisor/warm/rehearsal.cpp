#include "supervisor/warm/rehearsal.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <re2/re2.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>

#include "base/text.h"
#include "supervisor/system.h"

namespace trainingjob {
namespace {

bool isPython(const std::filesystem::path& program) {
  static const RE2 kName(R"(python(3[\d.]*)?)");
  return RE2::FullMatch(program.filename().native(), kName);
}

std::string findProgram(const std::string& name, const std::string& searchPath) {
  if (contains(name, "/")) return name;
  for (const std::string_view folder : split(searchPath, ':')) {
    std::string path = std::filesystem::path(folder) / name;
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return "";
}

// The driver of every accelerator is used through ioctl, so only those of terminals and descriptors pass. glibc looks
// users up through a local socket, and urllib3 tries whether it can bind one, so only other connections and servers
// die.
bool forbidDevicesAndNetwork() {
  constexpr unsigned kTypeOfRequest = 0xff00;
  std::array<sock_filter, 11> filter{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_connect, 0, 2),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, sizeof(sockaddr_un), 6, 5),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_listen, 4, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 0, 4),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[1])),
      BPF_STMT(BPF_ALU | BPF_AND | BPF_K, kTypeOfRequest),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 'T' << 8, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program{filter.size(), filter.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

[[noreturn]] void becomeRehearsal(const PythonCommand& command, int passed) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit noCore{};
  setrlimit(RLIMIT_CORE, &noCore);
  const Descriptor nowhere(open("/dev/null", O_RDWR));
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere.get(), standard);
  setenv("TRAININGJOB_REHEARSAL", std::to_string(dup(passed)).c_str(), 1);
  std::vector<std::string> words = command.interpreter;
  words.insert(words.end(), {"-c", ""});
  words.insert(words.end(), command.target.begin(), command.target.end());
  if (forbidDevicesAndNetwork()) execvp(words[0].c_str(), pointersTo(words).data());
  _exit(1);
}

// The hook writes a byte after each import statement.
long countPassingImports(const PythonCommand& command) {
  const Pipe passed;
  const pid_t pid = fork();
  if (pid == 0) becomeRehearsal(command, passed.writeEnd.get());
  if (pid < 0 || waitpid(pid, nullptr, 0) != pid || !awaitReadable(passed.readEnd.get(), 0ms)) return 0;
  std::array<char, 4096> marks{};
  return read(passed.readEnd.get(), marks.data(), marks.size());
}

}  // namespace

PythonCommand asPythonCommand(const std::vector<std::string>& words, const std::string& searchPath) {
  // pip and conda write the last form where the interpreter's path is long.
  static const RE2 kShebang(R"re(^#! *(?:/usr/bin/env +|/bin/sh\n'''exec' )?"?([^\s"]+)"?(?: "\$0" "\$@")? *\n)re",
                            RE2::Latin1);
  static const RE2 kPlainFlags("-[uBOsq]+");
  if (words.empty()) return {};
  if (!isPython(words[0])) {
    PythonCommand command{{""}, words};
    command.target[0] = findProgram(words[0], searchPath);
    const bool isScript = RE2::PartialMatch(readSmallFile(command.target[0]), kShebang, command.interpreter.data());
    return isScript && isPython(command.interpreter[0]) ? command : PythonCommand{};
  }
  auto target = words.begin() + 1;
  while (target != words.end() && RE2::FullMatch(*target, kPlainFlags)) ++target;
  if (target == words.end() || (target->starts_with('-') && *target != "-m")) return {};
  return {{words.begin(), target}, {target, words.end()}};
}

void rehearseAndWait(std::vector<std::string> words) {
  // Where the kernel picks one process to kill, it is this one. The hook undoes it.
  writeSmallFile("/proc/self/oom_score_adj", "1000");
  const PythonCommand command = asPythonCommand(words, variable("PATH"));
  const long count = command.target.empty() ? 0 : countPassingImports(command);
  // Only that proves that the hook loads. Without the hook, the script would run.
  if (count > 0) {
    setenv("TRAININGJOB_IMPORTS", std::to_string(count).c_str(), 1);
    execvp(words[0].c_str(), pointersTo(words).data());
  }
  _exit(1);
}

}  // namespace trainingjob
