#include "cli/run/folder.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <ranges>

#include "access/connection.h"
#include "base/paths.h"
#include "base/text.h"
#include "cli/amounts.h"
#include "cli/run/git_ignores.h"
#include "cli/run/ignore_rules.h"

namespace trainingjob::cli {
namespace {

namespace fs = std::filesystem;
using bundle::Entry;

constexpr std::size_t kMostNamed = 8;
constexpr const char* kHowToShrink =
    "\nList what the job does not need in .gitignore, or use --exclude. Data belongs on a volume.";

IgnoreRules rulesOf(const std::vector<std::string>& patterns) {
  std::string text;
  for (const std::string& pattern : patterns) text += pattern.substr(pattern.starts_with("./") ? 1 : 0) + '\n';
  return IgnoreRules(text);
}

// Empty unless it is of a kind that is left out whatever a .gitignore says.
std::string whyNeverShipped(const fs::path& path, bool isFolder) {
  static const RE2 secret(R"(.*\.env|\.env(rc|\..*)|\.pypirc|\.npmrc|\.docker|\.huggingface|)"
                          R"(\.ssh|\.aws|\.gnupg|\.kube|\.netrc|\.git-credentials|.*\.(p12|pfx|ppk))");
  static const RE2 sample(R"(\.env\.(example|sample|template))");
  const std::string name = path.filename();
  if (name == ".git") return "as version control";
  if (RE2::FullMatch(name, secret) && !RE2::FullMatch(name, sample)) return "as secret";
  std::error_code unreadable;
  const bool isMade = name == "__pycache__" || fs::exists(path / "pyvenv.cfg", unreadable) ||
                      fs::exists(path / "conda-meta", unreadable);
  return isFolder && isMade ? "as made for this machine" : "";
}

// Also inside JSON, as in a cloud's key file, and in a kubeconfig. A program that merely names the header is no key.
bool holdsPrivateKey(const std::string& content) {
  static const RE2 key(R"((?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.{0,200}[A-Za-z0-9+/]{40}|)"
                       R"(client-key-data"?: *"?[A-Za-z0-9+/]{40})",
                       RE2::Latin1);
  return RE2::PartialMatch(content, key);
}

// Lists a folder in a fixed order, without reading its files.
class FolderWalk {
 public:
  struct Found {
    Entry entry;
    std::uintmax_t size = 0;
    bool askedFor = false;
  };

  FolderWalk(fs::path root, const FolderOptions& options)
      : root_(std::move(root)),
        options_(options),
        include_(rulesOf(options.include)),
        exclude_(rulesOf(options.exclude)) {
    walk(root_, {});
  }

  std::vector<Found> found;
  std::map<std::string, std::vector<std::string>> leftOut;

 private:
  // What a folder passes on to all inside it.
  struct Verdict {
    std::string whyLeftOut;
    bool askedFor = false;
  };

  // Outside a repository, the .gitignore files are read here.
  void learnWhatIsIgnored(const fs::path& folder) {
    const fs::path top = repositoryOf(folder);
    if (top == folder || (!top.empty() && folder == root_)) ignoredByGit_.merge(ignoredByGit(folder));
    if (top.empty() && fs::is_regular_file(folder / ".gitignore"))
      ignoreFiles_.emplace_back(folder, IgnoreRules(kube::readFile(folder / ".gitignore")));
  }

  bool isIgnored(const fs::path& path, bool isFolder) const {
    for (fs::path each = path; each.has_relative_path(); each = each.parent_path()) {
      if (ignoredByGit_.contains(each)) return true;
    }
    for (const auto& [folder, rules] : ignoreFiles_ | std::views::reverse) {
      if (const auto ignored = rules.ignores(path.lexically_relative(folder), isFolder)) return *ignored;
    }
    return false;
  }

  Verdict judge(const fs::path& path, const std::string& name, bool isFolder, const Verdict& above) const {
    if (include_.ignores(name, isFolder) == true) return {.askedFor = true};
    if (exclude_.ignores(name, isFolder) == true) return {"by --exclude"};
    if (!above.whyLeftOut.empty()) return above;
    if (std::string why = whyNeverShipped(path, isFolder); !why.empty()) return {std::move(why)};
    if (above.askedFor) return above;
    return {isIgnored(path, isFolder) ? "by .gitignore" : ""};
  }

  bool isOnTheWayToIncluded(const std::string& folder) const {
    return std::ranges::any_of(options_.include, [&](const std::string& pattern) {
      return ("/" + plainPath(pattern)).find("/" + folder + "/") <= 1;
    });
  }

  void walk(const fs::path& folder, const Verdict& above) {
    const auto rulesAbove = std::ssize(ignoreFiles_);
    learnWhatIsIgnored(folder);
    std::vector<fs::directory_entry> entries{fs::directory_iterator(folder), {}};
    std::ranges::sort(entries);
    for (const fs::directory_entry& entry : entries) visit(entry, above);
    ignoreFiles_.erase(ignoreFiles_.begin() + rulesAbove, ignoreFiles_.end());
  }

  void visit(const fs::directory_entry& entry, const Verdict& above) {
    const std::string name = entry.path().lexically_relative(root_);
    if (name == kResultsFolder) return leftOut["as the results of earlier jobs"].push_back(name + "/");
    const fs::file_status status = entry.symlink_status();
    const bool isFolder = fs::is_directory(status);
    const Verdict verdict = judge(entry.path(), name, isFolder, above);
    if (!verdict.whyLeftOut.empty() && !(isFolder && isOnTheWayToIncluded(name)))
      return leftOut[verdict.whyLeftOut].push_back(name + (isFolder ? "/" : ""));
    if (found.size() == bundle::kMaxEntries) {
      throw std::runtime_error(fmt::format("the folder has more than {} files; the count ran out in {}{}",
                                           bundle::kMaxEntries, printable(name, 200), kHowToShrink));
    }
    if (isFolder) {
      found.push_back({{name, Entry::Kind::Folder}});
      walk(entry.path(), verdict);
    } else if (fs::is_regular_file(status)) {
      const bool runs = (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
      found.push_back({{name, runs ? Entry::Kind::Program : Entry::Kind::File},
                       entry.file_size(),
                       include_.ignores(name, false) == true});
    } else if (fs::is_symlink(status)) {
      addLink(entry.path(), name);
    } else {
      leftOut["as neither file nor folder"].push_back(name);
    }
  }

  void addLink(const fs::path& link, const std::string& name) {
    std::error_code broken;
    const fs::path target = fs::canonical(link, broken);
    if (broken || *target.lexically_relative(root_).begin() == "..")
      return leftOut["as a link to nothing in this folder"].push_back(name);
    found.push_back({{name, Entry::Kind::Link, target.lexically_relative(link.parent_path())}});
  }

  fs::path root_;
  const FolderOptions& options_;
  IgnoreRules include_;
  IgnoreRules exclude_;
  std::set<fs::path> ignoredByGit_;
  std::vector<std::pair<fs::path, IgnoreRules>> ignoreFiles_;  // of the folders above, the innermost last
};

void checkIncludes(const std::vector<FolderWalk::Found>& found, const FolderOptions& options) {
  for (const std::string& pattern : options.include) {
    const IgnoreRules rules = rulesOf({pattern});
    const auto matches = [&](const auto& each) {
      return rules.ignores(each.entry.path, each.entry.kind == Entry::Kind::Folder) == true;
    };
    if (std::ranges::any_of(found, matches)) continue;
    throw std::runtime_error("--include " + printable(pattern, 200) +
                             " matches nothing; to reach into a folder that is left out, begin with its name");
  }
}

[[noreturn]] void refuseAsTooLarge(std::vector<FolderWalk::Found> found, const std::string& how) {
  std::ranges::stable_sort(found, std::greater(), &FolderWalk::Found::size);
  std::string message = "the folder is too large: " + how + ". Its largest files are";
  for (const auto& file : found | std::views::take(kMostNamed)) {
    if (file.size > 0) message += fmt::format("\n  {:>10}  {}", sizeText(file.size), printable(file.entry.path, 200));
  }
  throw std::runtime_error(message + kHowToShrink);
}

}  // namespace

PackedFolder packFolder(const fs::path& folder, const FolderOptions& options) {
  const fs::path root = fs::canonical(folder);
  FolderWalk walk(root, options);
  checkIncludes(walk.found, options);
  std::uintmax_t total = 0;
  for (const auto& file : walk.found) total += file.size;
  if (total > bundle::kMaxUnpackedBytes) {
    refuseAsTooLarge(walk.found, fmt::format("it has {}, and may have {}, or {} compressed", sizeText(total),
                                             sizeText(bundle::kMaxUnpackedBytes), sizeText(bundle::kMaxPackedBytes)));
  }
  PackedFolder packed{.leftOut = std::move(walk.leftOut)};
  std::vector<Entry> entries;
  for (auto [entry, size, askedFor] : walk.found) {
    if (size > 0) entry.content = kube::readFile(root / entry.path);
    if (!askedFor && holdsPrivateKey(entry.content)) {
      packed.leftOut["as a private key"].push_back(entry.path);
      continue;
    }
    packed.files += entry.kind != Entry::Kind::Folder ? 1 : 0;
    entries.push_back(std::move(entry));
  }
  if (packed.files == 0 && packed.leftOut.contains("by .gitignore"))
    throw std::runtime_error("a .gitignore leaves out all of this folder; name what to ship with --include");
  auto bytes = bundle::pack(entries);
  if (!bytes) refuseAsTooLarge(walk.found, "compressed, it is past " + sizeText(bundle::kMaxPackedBytes));
  packed.bytes = std::move(*bytes);
  // What no pod could unpack is better refused here.
  bundle::unpack(packed.bytes);
  return packed;
}

std::string describe(const PackedFolder& folder) {
  std::string text = fmt::format("The folder has {} file{} to ship, {} compressed.\n", folder.files,
                                 folder.files == 1 ? "" : "s", sizeText(folder.bytes.size()));
  for (const auto& [reason, names] : folder.leftOut) {
    text += "Left out " + reason + ":";
    for (const std::string& name : names | std::views::take(kMostNamed)) text += " " + printable(name, 200);
    text += names.size() > kMostNamed ? fmt::format(" and {} more\n", names.size() - kMostNamed) : "\n";
  }
  return text;
}

}  // namespace trainingjob::cli
