#include "checkpoints/folder_shape.h"

#include <algorithm>
#include <map>

#include "checkpoints/series.h"

namespace trainingjob::checkpoints {
namespace {

constexpr std::size_t kMostCompanions = 4096;

using Members = std::vector<FolderShape::Member>;
using MembersByShape = std::map<std::pair<std::string, NameKind>, Members>;

Claim claimOf(NameKind kind) {
  if (kind == NameKind::Export) return Claim::Export;
  return kind <= NameKind::Plain ? Claim::Guess : Claim::Name;
}

// The small files that speak of the saves beside them.
class Notes {
 public:
  explicit Notes(const Listing& listing) {
    for (const std::string& name : listing.files) {
      if (isTracker(name) && tracker_.empty()) tracker_ = name;
      if (saysUnfinished(name)) flags_.push_back(name);
    }
  }

  FolderShape::Member memberAt(const std::string& folder, const std::string& name, Name read, bool isFolder) const {
    Save save{folder + "/" + name, read.step, isFolder, claimOf(read.kind), {}, tracker_};
    const std::string_view stem = std::string_view(name).substr(0, name.rfind(".ckpt"));
    for (const std::string& flag : flags_) {
      if (flag.starts_with(stem) && flag.find_last_of("-_.") == stem.size()) save.unfinishedFlag = flag;
    }
    return {std::move(save), read.kind};
  }

 private:
  std::string tracker_;
  std::vector<std::string> flags_;
};

void noteSeries(Members& series, FolderShape& shape) {
  std::ranges::sort(series, std::greater(), [](const auto& each) { return std::tie(each.save.step, each.save.path); });
  const auto& [highest, kind] = series.front();
  shape.namesASave |= kind == NameKind::Counted || (kind == NameKind::Declared && !highest.isFolder);
  shape.holdsCountedSeries |= kind == NameKind::Counted && series.size() > 1;
  if (kind != NameKind::Numbered) return;
  const bool mayBeRanks =
      highest.step && std::cmp_less_equal(*highest.step, series.size()) && series.back().save.step <= 1;
  (mayBeRanks ? shape.holdsRankSeries : shape.holdsStepSeries) = true;
}

// Files of one step are one save. Where all are ranks' parts, the first rank's stands for them.
MembersByShape groupFiles(const std::string& path, const Listing& listing, const Notes& notes, FolderShape& shape) {
  struct Step {
    Members leads;
    std::vector<std::string> parts;
    std::string firstRank;
  };
  std::map<std::optional<std::int64_t>, Step> steps;
  for (const std::string& name : listing.files) {
    const Name read = readFileName(name);
    shape.holdsOneSave |= isCommitMarker(name) || (read.kind == NameKind::Part && !read.step && isOptimizerName(name));
    shape.holdsState =
        shape.holdsState || read.kind == NameKind::Plain || (isStateFile(name) && !hasGeneralFormat(name));
    if (read.kind > NameKind::Part) {
      if (read.kind == NameKind::Nameless) shape.strayFiles.push_back(std::string(path).append("/").append(name));
      steps[read.step].leads.push_back(notes.memberAt(path, name, read, /*isFolder=*/false));
    } else if (read.kind == NameKind::Part) {
      Step& step = steps[read.step];
      if (step.parts.size() < kMostCompanions) step.parts.push_back(name);
      if (read.isFirstRank && step.firstRank.empty()) step.firstRank = name;
    } else if (!name.starts_with('.') && !hasSideExtension(name) && !isTracker(name)) {
      shape.strayFiles.push_back(std::string(path).append("/").append(name));
    }
  }
  MembersByShape grouped;
  for (auto& [number, step] : steps) {
    if (step.leads.empty() && !step.firstRank.empty()) {
      std::erase(step.parts, step.firstRank);
      step.leads.push_back(notes.memberAt(path, step.firstRank, {NameKind::Counted, number}, /*isFolder=*/false));
    }
    if (step.leads.empty()) shape.strayFiles.push_back(path + "/" + step.parts.front());
    for (FolderShape::Member& lead : step.leads) {
      if (lead.kind != NameKind::Export) lead.save.companions = step.parts;
      grouped[{seriesOf(baseNameOf(lead.save.path)), lead.kind}].push_back(std::move(lead));
    }
  }
  return grouped;
}

}  // namespace

FolderShape::FolderShape(const std::string& path, const Listing& listing) {
  const Notes notes(listing);
  for (auto& [key, series] : groupFiles(path, listing, notes, *this)) {
    noteSeries(series, *this);
    for (Member& member : series) fileSaves.push_back(std::move(member.save));
  }
  MembersByShape folders;
  for (const std::string& name : listing.folders) {
    const Name read = readFolderName(name);
    if (read.kind == NameKind::Unrelated) continue;
    holdsOneSave |= name == "optimizer" || name == "optim";
    folders[{seriesOf(name), read.kind}].push_back(notes.memberAt(path, name, read, /*isFolder=*/true));
  }
  for (auto& [key, series] : folders) {
    noteSeries(series, *this);
    folderSeries.push_back(std::move(series));
  }
}

}  // namespace trainingjob::checkpoints
