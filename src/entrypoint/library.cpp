// Puts a container's first process under the supervisor, where the manifest names no command. glibc's loader runs this
// before any code of the program, since LD_AUDIT names it. Unlike LD_PRELOAD, that leaves the image's own preloads
// alone, and musl ignores it. It needs no libc, so it fits any version.
#include <sys/syscall.h>

namespace {

long systemCall(long number, const void* first = nullptr, const void* second = nullptr, const void* third = nullptr) {
#if defined(__x86_64__)
  asm volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
  return number;
#elif defined(__aarch64__)
  register long x8 asm("x8") = number;
  register const void* x0 asm("x0") = first;
  register const void* x1 asm("x1") = second;
  register const void* x2 asm("x2") = third;
  asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
  return reinterpret_cast<long>(x0);
#endif
}

bool endsWith(const char* word, const char* ending) {
  for (; *word != '\0'; ++word) {
    int i = 0;
    while (word[i] == ending[i] && ending[i] != '\0') ++i;
    if (word[i] == ending[i]) return true;
  }
  return false;
}

// If this fails, the program runs as it would have.
[[gnu::constructor]] void becomeSupervisor(int count, char** words, char** variables) {
  // s6 and systemd work only as process 1. A script's name follows its interpreter, and at most one option.
  for (int i = 0; i < count && i < 3; ++i) {
    if (endsWith(words[i], "/init") || endsWith(words[i], "/systemd")) return;
  }
  if (systemCall(SYS_getpid) == 1)
    systemCall(SYS_execve, "/.trainingjob/supervisor", static_cast<void*>(words), static_cast<void*>(variables));
}

}  // namespace

// With 0, the loader drops this library in silence, as it must in a probe or a shell.
extern "C" unsigned la_version(unsigned /*version*/) { return 0; }  // NOLINT(readability-identifier-naming)
