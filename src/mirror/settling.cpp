// How the chief joins the pods' parts, and ends the job's folder.
#include <algorithm>

#include "checkpoints/names.h"
#include "mirror/pod_mirror.h"

namespace trainingjob::mirror {

void PodMirror::ensureOpen(const SaveMemory& memory) {
  if (!images_.empty()) return;
  auto [name, image] = archive_.open(member_.jobUid, member_.attempt, memory);
  term_ = name.term;
  settled_ = name.round;
  images_[settled_] = std::move(image);
}

// Where the script writes over its save, a pod that was late may have sent its share of the next writing.
bool PodMirror::mixesWritings(const Image& image, std::optional<Time> nextSaveAt) const {
  const checkpoints::Contents& own = wholeInRound_.at(settled_ + 1);
  const auto now = disk_.statusOf(own.folder() + own.lead()->name);
  if (now && !now->isSameWriting(*own.lead()->status))
    nextSaveAt = std::min(nextSaveAt.value_or(now->modified), now->modified);
  if (!nextSaveAt || checkpoints::isUsedOnce(checkpoints::baseNameOf(own.save.path))) return false;
  const Time halfway = own.lastWrite() + (*nextSaveAt - own.lastWrite()) / 2;
  return std::ranges::any_of(image.files, [&](const auto& entry) {
    const auto path = layout().pathOf(entry.first);
    return path && entry.second.era == term_->era() && entry.second.modified > halfway &&
           path->starts_with(own.folder()) && own.find(path->substr(own.folder().size())) == nullptr &&
           isShareOf(own.save.path, *path);
  });
}

// Dates the image's save as a scan will, with all pods' files. Returns it as the script would load it.
std::optional<Checkpoint> PodMirror::stampSave(Image& image) {
  if (!image.save) return std::nullopt;
  View view(archive_.home(), layout(), image, member_.jobUid);
  const std::vector<checkpoints::Save> saves = view.saves();
  const auto save = std::ranges::find(saves, layout().pathOf(image.save->path), &checkpoints::Save::path);
  if (save == saves.end()) return std::nullopt;
  checkpoints::Contents contents = checkpoints::listContents(view, *save);
  checkpoints::examine(view, contents, {});
  image.save->stamp = contents.stamp();
  Checkpoint loadable = *image.save;
  loadable.path = checkpoints::loadablePath(save->path);
  return loadable;
}

std::optional<Checkpoint> PodMirror::settle(std::optional<Time> nextSaveAt, std::optional<Time> lastFiniteAt) {
  ensureOpen();
  Index index = archive_.index();
  checkFence(index);
  std::set<int> silent = excused_;
  for (const PartName& part : index.parts) silent.erase(part.isOf(*term_) && part.isLast ? part.rank : 0);
  for (const int rank : settled_ == 0 && !layout().directory ? silent : std::set<int>()) {
    const PartName part{member_.jobUid, member_.attempt, 1, rank, member_.pods, /*isLast=*/true};
    archive_.write(pathOf(part), format(Part()));
    index.parts.push_back(part);
  }
  allHaveEnded_ = index.isFinal(*term_, std::numeric_limits<int>::max());
  std::optional<Checkpoint> arrived;
  const int before = settled_;
  for (int round = settled_ + 1; !index.partsOf(*term_, round).empty() && index.isComplete(*term_, round); ++round) {
    const auto parts = archive_.read(index.partsOf(*term_, round));
    if (!parts) break;
    const bool isFinal = index.isFinal(*term_, round);
    Image image = applyRound(images_.at(settled_), *term_, *parts, isFinal);
    if (!isFinal && image.save && wholeInRound_.contains(round) && mixesWritings(image, nextSaveAt))
      image.doubt(term_->era());
    if (const auto save = stampSave(image)) arrived = save;
    archive_.write(pathOf(ImageName{*term_, round}), format(image));
    images_[settled_ = round] = std::move(image);
    wholeInRound_.erase(round);
  }
  if (settled_ == before) return std::nullopt;
  forgetOldImages(lastFiniteAt);
  hasGarbage_ = true;
  return arrived;
}

// The two newest saves stay, and the last one from which training went on with finite numbers.
void PodMirror::forgetOldImages(std::optional<Time> lastFiniteAt) {
  constexpr int kNewestKept = 2;
  std::set<int> kept;
  int saves = 0, sound = 0;
  bool hasGood = !lastFiniteAt;
  for (auto entry = images_.rbegin(); entry != images_.rend(); ++entry) {
    const auto& [round, image] = *entry;
    const bool hasSave = image.save || round == 0;
    const bool isGood = hasSave && !hasGood && (round == 0 || image.save->time < lastFiniteAt);
    // Where no save is recognized, the last two states of the folder stand in for them.
    const bool isRecent = saves == 0 && !image.isDoubtful() && sound++ < kNewestKept;
    if (round == settled_ || isRecent || isGood || (hasSave && saves < kNewestKept)) kept.insert(round);
    saves += hasSave ? 1 : 0;
    hasGood |= isGood;
  }
  std::erase_if(images_, [&](const auto& entry) { return !kept.contains(entry.first); });
}

void PodMirror::collect() {
  const Index index = archive_.index();
  checkFence(index);
  archive_.collect(index, {*term_, settled_}, images_);
  hasGarbage_ = false;
}

void PodMirror::close(bool hasSucceeded, const SaveMemory& memory) {
  ensureOpen(memory);
  checkFence(archive_.index());
  archive_.write(closedPathOf(*term_), "\n");
  const Index index = archive_.index();
  checkFence(index);
  std::vector<Image> history = archive_.history(index);
  Image image = history.front();
  if (!hasSucceeded) {
    // The newest saves may be torn, but what else was written last may tell why.
    Files others = image.files;
    for (const checkpoints::Save& save : View(archive_.home(), layout(), image, member_.jobUid).saves()) {
      for (const auto& [name, file] : filesOf(save, layout(), image.files)) {
        if (save.claim >= checkpoints::Claim::Guess) others.erase(name);
      }
    }
    image = archive_.best(std::move(history), member_.jobUid, memory);
    for (auto& [name, file] : others) image.files[name] = std::move(file);
  }
  archive_.publish(index, *term_, image);
}

}  // namespace trainingjob::mirror
