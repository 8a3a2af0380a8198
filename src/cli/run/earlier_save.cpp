#include "cli/run/earlier_save.h"

#include <fmt/core.h>

#include "api/names.h"
#include "base/json.h"
#include "base/text.h"

namespace trainingjob::cli {
namespace {

// Empty if only the image knows it.
std::string workingFolderOf(const Job& job) {
  const Json chief = job.templateOf(job.spec.chief().role);
  const auto& containers = asArray(child(chief, "spec", "containers"));
  const std::string own = containers.empty() ? "" : asText(child(containers.front(), "workingDir"));
  return own.empty() && !job.spec.code.digest.empty() ? job.spec.code.dir : own;
}

}  // namespace

std::string placeInFolderOf(const Job& old, const std::string& save) {
  const auto below = [&](const std::string& folder) { return plainPath(save).substr(plainPath(folder).size()); };
  if (liesUnder(save, old.spec.checkpoint.dir)) return below(old.spec.checkpoint.dir);
  const std::string workingFolder = workingFolderOf(old), shown = printable(save, 512);
  if (workingFolder.empty() || !liesUnder(save, workingFolder)) {
    throw std::runtime_error(fmt::format(
        "{} saved {} outside its checkpoint.dir, and its spec has no workingDir that holds it, so the save cannot be "
        "found in its folder",
        old.name, shown));
  }
  if (old.spec.checkpoint.store.empty() && !old.status.finished()) {
    throw std::runtime_error(fmt::format(
        "{} saved {} in its working folder, which another job can read from the claim only once that one has finished",
        old.name, shown));
  }
  return std::string("/") + kWorkingFolderName + below(workingFolder);
}

}  // namespace trainingjob::cli
