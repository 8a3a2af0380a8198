#include "supervisor/system.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <tuple>

namespace trainingjob {

Duration randomBetween(Duration least, Duration most) {
  std::uint32_t random = 0;
  std::ignore = getrandom(&random, sizeof(random), GRND_NONBLOCK);
  return least + Duration(random % ((most - least).count() + 1));
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  readEnd = Descriptor(ends[0]);
  writeEnd = Descriptor(ends[1]);
}

Doorbell::Doorbell() : event_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

void Doorbell::ring() const { eventfd_write(event_.get(), 1); }

void Doorbell::clear() const {
  eventfd_t rings = 0;
  eventfd_read(event_.get(), &rings);
}

MemoryFile::MemoryFile(const char* name) : file_(memfd_create(name, MFD_CLOEXEC)) {}

void MemoryFile::replace(std::string_view content) const {
  if (ftruncate(file_.get(), 0) == 0 && lseek(file_.get(), 0, SEEK_SET) == 0) writeAll(file_.get(), content);
}

std::string MemoryFile::path() const {
  return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(file_.get());
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::map<std::string, std::string> ownVariables() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

std::string ownProgram() {
  std::error_code error;
  return std::filesystem::read_symlink("/proc/self/exe", error);
}

std::string readSmallFile(const std::string& path) {
  constexpr std::size_t kMaxBytes = std::size_t{64} * 1024;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string content;
  std::array<char, 4096> block{};
  for (ssize_t length = 0; content.size() < kMaxBytes && (length = read(file.get(), block.data(), block.size())) > 0;) {
    content.append(block.data(), length);
  }
  return content;
}

void writeSmallFile(const std::string& path, std::string_view content) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NONBLOCK, 0644));
  if (file.get() >= 0) writeAll(file.get(), content);
}

bool awaitReadable(int descriptor, Duration timeout) {
  pollfd input{descriptor, POLLIN, 0};
  return poll(&input, 1, static_cast<int>(timeout.count())) > 0;
}

}  // namespace trainingjob
