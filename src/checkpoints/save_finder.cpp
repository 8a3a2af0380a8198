#include "checkpoints/save_finder.h"

#include <re2/re2.h>

#include <algorithm>
#include <span>

#include "base/text.h"

namespace trainingjob::checkpoints {
namespace {

constexpr int kDeepestContainer = 8;
constexpr std::size_t kMostFolders = 512;
constexpr std::size_t kMostContainersOfASeries = 128;
constexpr std::size_t kSamplesOfASeries = 2;
constexpr std::size_t kBusiestFolders = 3;

bool hasNamedSave(const SaveFinder::Found& found) {
  return std::ranges::any_of(found.saves, [](const Save& save) { return save.claim == Claim::Name; });
}

void append(SaveFinder::Found& found, SaveFinder::Found more) {
  std::ranges::move(more.saves, std::back_inserter(found.saves));
  std::ranges::move(more.strayFiles, std::back_inserter(found.strayFiles));
  found.holdsState |= more.holdsState;
}

}  // namespace

// The search runs over what is known, and again once the folders that it asked for have been listed all at once.
SaveFinder::Found SaveFinder::find() {
  for (;;) {
    ++round_;
    Found found = explore(directory_, 0);
    if (unlisted_.empty()) {
      std::erase_if(folders_, [&](const auto& entry) { return entry.second.neededInRound != round_; });
      return found;
    }
    refresh({unlisted_.begin(), unlisted_.end()});
    unlisted_.clear();
  }
}

SaveFinder::Folder* SaveFinder::known(const std::string& path) {
  const auto found = folders_.find(path);
  if (found != folders_.end()) {
    found->second.neededInRound = round_;
    return &found->second;
  }
  if (folders_.size() + unlisted_.size() < kMostFolders || path == directory_) unlisted_.insert(path);
  return nullptr;
}

SaveFinder::Found SaveFinder::explore(const std::string& path, int depth) {
  Folder* folder = depth <= kDeepestContainer ? known(path) : nullptr;
  if (folder == nullptr) return {};
  folder->isSave = false;
  Found found{folder->shape.fileSaves, folder->shape.strayFiles, folder->shape.holdsState};
  for (const auto& series : folder->shape.folderSeries) exploreSeries(series, depth + 1, found);
  return found;
}

// Returns why the folder is a save. Otherwise `inside` gets the saves that it holds.
std::optional<Claim> SaveFinder::claimOf(const FolderShape::Member& member, int depth, Found& inside) {
  using enum NameKind;
  const Folder* folder = known(member.save.path);
  if (folder == nullptr) return member.kind == Counted ? std::optional(Claim::Name) : std::nullopt;
  const FolderShape& shape = folder->shape;
  const std::string_view name = baseNameOf(member.save.path);
  const Claim claim = member.kind == Plain ? Claim::Content : member.save.claim;
  if (member.kind == Counted && !shape.holdsCountedSeries) return claim;
  const bool mayBeOneSave = !shape.namesASave && !shape.holdsStepSeries;
  if (mayBeOneSave && (shape.holdsOneSave || (shape.holdsRankSeries && std::ranges::all_of(name, isDigit))))
    return claim;

  inside = explore(member.save.path, depth);
  static const RE2 kHoldsTheBest(R"(best(?:[-_.]?(?:models?|checkpoints?|ckpts?|weights|val|acc|loss).*)?)");
  if (RE2::FullMatch(name, kHoldsTheBest)) {
    for (Save& save : inside.saves) save.claim = Claim::Export;
  }
  // A script that writes checkpoint/model.pt and nothing else is likelier to load the file than the folder.
  const bool isLoneFile = folder->listing.files.size() == 1 && folder->listing.folders.empty();
  const bool nameSaysSave =
      member.kind == Numbered || member.kind == Export || (member.kind == Declared && !isLoneFile);
  return nameSaysSave && inside.holdsState && !hasNamedSave(inside) ? std::optional(claim) : std::nullopt;
}

void SaveFinder::exploreSeries(const std::vector<FolderShape::Member>& series, int depth, Found& found) {
  const auto samples = std::span(series).first(std::min(series.size(), kSamplesOfASeries));
  const std::size_t unlistedBefore = unlisted_.size();
  std::optional<Claim> claim;
  Found inSamples;
  for (const FolderShape::Member& sample : samples) {
    Found inside;
    claim = std::max(claim, claimOf(sample, depth, inside));
    append(inSamples, std::move(inside));
  }
  if (unlisted_.size() > unlistedBefore) return;
  if (claim && !hasNamedSave(inSamples)) {
    for (const FolderShape::Member& member : series) found.saves.emplace_back(member.save).claim = *claim;
    for (const FolderShape::Member& sample : samples) {
      if (Folder* folder = known(sample.save.path)) folder->isSave = true;
    }
    found.holdsState = true;
    return;
  }
  if (!claim) append(found, std::move(inSamples));
  for (std::size_t i = claim ? 0 : samples.size(); i < std::min(series.size(), kMostContainersOfASeries); ++i)
    append(found, explore(series[i].save.path, depth));
}

bool SaveFinder::refresh(const std::vector<std::string>& paths) {
  ++round_;
  std::vector<Folder*> folders;
  folders.reserve(paths.size());
  for (const std::string& path : paths) folders.push_back(&folders_[path]);
  storage_.forEach(paths.size(), [&](std::size_t index) {
    Folder& folder = *folders[index];
    Listing listing = listFolder(storage_, paths[index], folder.listing);
    const bool isNew = std::exchange(folder.listedInRound, round_) == 0;
    // A listing that failed must not make the saves seem deleted.
    if (!isNew && (!listing.isComplete || listing == folder.listing)) return;
    folder.shape = FolderShape(paths[index], listing);
    folder.listing = std::move(listing);
    folder.changedInRound = round_;
  });
  return std::ranges::any_of(folders, [&](const Folder* folder) { return folder->changedInRound == round_; });
}

std::vector<std::string> SaveFinder::containers() const {
  std::vector<std::string> paths;
  for (const auto& [path, folder] : folders_) {
    if (!folder.isSave) paths.push_back(path);
  }
  return paths;
}

bool SaveFinder::refreshAll() { return refresh(containers()); }

bool SaveFinder::refreshSome() {
  // The directory itself sorts first.
  std::vector<std::string> paths = containers();
  constexpr std::size_t kAlways = 1 + kBusiestFolders;
  if (paths.size() > kAlways + 1) {
    std::ranges::sort(paths.begin() + 1, paths.end(), std::greater(), [&](const std::string& path) {
      return std::pair(folders_.at(path).changedInRound, folders_.at(path).shape.namesASave);
    });
    std::ranges::sort(paths.begin() + kAlways, paths.end(), {},
                      [&](const std::string& path) { return folders_.at(path).listedInRound; });
    paths.resize(kAlways + 1);
  }
  return refresh(paths);
}

}  // namespace trainingjob::checkpoints
