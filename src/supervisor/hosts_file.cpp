#include "supervisor/hosts_file.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "supervisor/system.h"

namespace trainingjob {
namespace {

constexpr const char* kHostsFile = "/etc/hosts";
constexpr const char* kOurEntry = " # trainingjob";

}  // namespace

void copyHostsFileBeside(const std::filesystem::path& program) {
  const std::string copy = program.parent_path() / "hosts";
  writeSmallFile(copy, readSmallFile(kHostsFile));
  chmod(copy.c_str(), DEFFILEMODE);
}

void showAddresses(const std::map<std::string, std::string>& addresses, const std::string& service) {
  const std::string before = readSmallFile(kHostsFile);
  std::string text;
  for (const std::string_view line : split(before, '\n')) {
    if (!line.empty() && !line.ends_with(kOurEntry)) text.append(line) += '\n';
  }
  for (const auto& [host, address] : addresses) {
    if (RE2::FullMatch(host, "[a-z0-9-]+") && RE2::FullMatch(address, "[0-9a-f.:]+"))
      text.append(address).append(" ").append(host).append(".").append(service).append(kOurEntry) += '\n';
  }
  // It is never empty meanwhile, or a look-up of localhost could fail.
  const Descriptor file(open(kHostsFile, O_WRONLY | O_CLOEXEC));
  if (writeAll(file.get(), text)) std::ignore = ftruncate(file.get(), std::ssize(text));
}

std::string addressShownFor(const std::string& host) {
  const std::string text = readSmallFile(kHostsFile);
  for (const std::string_view line : split(text, '\n')) {
    if (line.ends_with(" " + host + kOurEntry)) return std::string(line.substr(0, line.find(' ')));
  }
  return "";
}

}  // namespace trainingjob
