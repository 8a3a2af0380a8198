#include "cli/run/git_ignores.h"

#include "access/child_process.h"
#include "base/paths.h"
#include "base/text.h"

namespace trainingjob::cli {

std::filesystem::path repositoryOf(const std::filesystem::path& folder) {
  std::error_code unreadable;
  if (std::filesystem::exists(folder / ".git", unreadable)) return folder;
  return folder.has_relative_path() ? repositoryOf(folder.parent_path()) : "";
}

std::set<std::filesystem::path> ignoredByGit(const std::filesystem::path& folder) {
  const std::filesystem::path top = repositoryOf(folder);
  const std::string need = printable(top.native(), 500) + " is a repository, so git must say which files it ignores";
  std::string entries;
  try {
    kube::ChildProcess git({{"git", "--no-optional-locks", "-C", folder, "status", "--porcelain", "-z", "--no-renames",
                             "--ignored=matching", "--untracked-files=all", "--ignore-submodules", "."}});
    for (std::string block; !(block = git.read()).empty();) entries += block;
    if (git.wait() != 0) throw std::runtime_error(need + ", and it has failed");
  } catch (const std::system_error& error) {
    throw std::runtime_error(need + "; " + error.what());
  }
  std::set<std::filesystem::path> ignored;
  for (const std::string_view entry : split(entries, '\0')) {
    if (entry.starts_with("!! ")) ignored.insert(top / plainPath(entry.substr(3)));
  }
  return ignored;
}

}  // namespace trainingjob::cli
