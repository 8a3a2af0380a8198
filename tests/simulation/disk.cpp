#include "disk.h"

#include <algorithm>

#include "checkpoints/choice.h"
#include "checkpoints/scan.h"
#include "support/save_files.h"

namespace trainingjob::simulation {
namespace {

const std::string kDirectory = "/saves";
const std::string kOneFile = kDirectory + "/ckpt.pt";
// A file begins with four bytes of its format, and then the serial number of its writing.
constexpr std::size_t kSerialAt = 4, kSerialBytes = 6;

std::optional<std::size_t> serialIn(const std::string& bytes) {
  return bytes.size() < kSerialAt ? std::nullopt : parseNumber<std::size_t>(bytes.substr(kSerialAt, kSerialBytes));
}

bool isFirstShard(const std::string& path) {
  return path.ends_with("ckpt.pt") || path.ends_with("/rank0.pt") || contains(path, "/model_");
}

}  // namespace

Disk::Disk(const Universe& universe, const Habits& habits) : universe_(universe), habits_(habits) {
  storage_.hasLinks = habits.diskHasLinks;
  if (habits.diskIsFull) storage_.capacity = 0;
}

std::string Disk::pathOf(int step) const {
  switch (habits_.saveForm) {
    case SaveForm::OneFile: return kOneFile;
    case SaveForm::Shards: return fmt::format("{}/step_{}", kDirectory, step);
    case SaveForm::Uncheckable: return fmt::format("{}/model_{}.msgpack", kDirectory, step);
  }
  return "";
}

std::vector<std::string> Disk::shardsOf(int step) const {
  if (habits_.saveForm != SaveForm::Shards) return {pathOf(step)};
  return {pathOf(step) + "/rank0.pt", pathOf(step) + "/rank1.pt"};
}

std::string Disk::contentOf(std::size_t serial) const {
  const std::string payload = fmt::format("{:0{}}", serial, kSerialBytes);
  if (habits_.saveForm == SaveForm::Uncheckable) return "data" + payload + std::string(kBytesOfStepZero, 'w');
  // The size gives the step away to the referee, where the name does not.
  const std::size_t padding = kBytesOfStepZero + writings_[serial].step - zip(payload).size();
  return zip(payload + std::string(padding, 'w'));
}

void Disk::setClockBy(const PodObject& pod) {
  const bool isBehind = habits_.clocksDiffer && stableHash(pod.node) % 2 == 0;
  storage_.now = universe_.loop.now() - (isBehind ? 10min : 0min);
}

void Disk::beginWrite(const Script& chief) {
  setClockBy(chief.pod());
  const int step = chief.step + 1;
  const std::size_t serial = underWay_[&chief] = writings_.size();
  writings_.push_back({chief.pod().jobUid, step});
  if (habits_.deletesBeforeWriting && chief.step > 0) storage_.remove(pathOf(chief.step));
  if (habits_.saveForm != SaveForm::OneFile) storage_.remove(pathOf(step));
  storage_.put(shardsOf(step).front(), contentOf(serial).substr(0, kBytesOfStepZero / 2));
}

void Disk::finishWrite(const Script& chief, bool losesShard) {
  setClockBy(chief.pod());
  const std::size_t serial = underWay_.at(&chief);
  const int step = writings_[serial].step;
  std::vector<std::string> shards = shardsOf(step);
  if (losesShard) shards.pop_back();
  for (const std::string& shard : shards) storage_.put(shard, contentOf(serial));
  if (habits_.saveForm == SaveForm::Shards) storage_.put(pathOf(step) + "/DONE", "");
  writings_[serial].finished = !losesShard;
  if (losesShard || habits_.savesKept == 0 || habits_.saveForm == SaveForm::OneFile) return;
  for (int old = 1; old <= step - habits_.savesKept; ++old) storage_.remove(pathOf(old));
}

void Disk::poisonNewest() {
  if (!writings_.empty()) writings_.back().poisoned = true;
}

std::optional<std::size_t> Disk::wholeWritingAt(const std::string& firstShard) const {
  const std::string bytes = storage_.bytesOf(firstShard);
  const auto serial = serialIn(bytes);
  return serial && writings_[*serial].finished && bytes == contentOf(*serial) ? serial : std::nullopt;
}

std::optional<Disk::Save> Disk::find(int step) const {
  const std::string path = shardsOf(step).front();
  const auto serial = serialIn(storage_.bytesOf(path));
  if (!serial) return std::nullopt;
  Save save = writings_[*serial];
  save.finished = wholeWritingAt(path).has_value();
  return save;
}

int Disk::newestWhole(const std::string& jobUid) const {
  std::optional<std::size_t> newest;
  for (const auto& [path, inode] : storage_.files) {
    const auto serial = isFirstShard(path) ? wholeWritingAt(path) : std::nullopt;
    if (serial && (writings_[*serial].jobUid == jobUid || habits_.existing == ExistingSaves::Resume))
      newest = std::max(newest, serial);
  }
  return newest ? writings_[*newest].step : 0;
}

bool Disk::hasHadWholeSave(const std::string& jobUid) const {
  return std::ranges::any_of(writings_, [&](const Save& save) { return save.finished && save.jobUid == jobUid; });
}

bool Disk::holdsSaveOfAnotherJob(const std::string& jobUid) const {
  return std::ranges::any_of(storage_.files, [&](const auto& entry) {
    const auto serial =
        isFirstShard(entry.first) && !contains(entry.first, "/.") ? serialIn(entry.second->bytes) : std::nullopt;
    return serial && writings_[*serial].jobUid != jobUid;
  });
}

ScanResult Disk::scan(const PodObject& chief, int attempt, const SaveMemory& memory, bool mayWrite) {
  setClockBy(chief);
  ScanResult scanResult =
      checkpoints::scanAndRestore(storage_, {kDirectory, chief.jobUid, memory}, [&] { return mayWrite; });
  scanResult.attempt = attempt;
  return scanResult;
}

void Disk::keep(const Script& chief, const std::optional<checkpoints::WholeSave>& save) {
  checkpoints::CopyShelf& shelf = shelves_.try_emplace(&chief, storage_, kDirectory).first->second;
  shelf.confirm();
  if (save) shelf.keep(save->contents, chief.pod().jobUid, save->origin, save->keepBy, [] { return true; });
}

void Disk::startWatching(const Script& chief) {
  const checkpoints::Author author{chief.pod().jobUid, chief.attempt, 1};
  checkpoints::Watcher& watcher = watchers_.try_emplace(&chief, storage_, kDirectory, author).first->second;
  if (chief.step > 0) keep(chief, watcher.adopt(pathOf(chief.step)));
}

std::optional<SaveStamp> Disk::seeSave(const Script& chief) {
  const auto clock = [this] { return universe_.loop.now(); };
  const auto save = watchers_.at(&chief).scan(clock, std::nullopt, checkpoints::Witness::Writer::Finished);
  if (!save) return std::nullopt;
  keep(chief, save);
  return save->contents.stamp();
}

std::string Disk::refusalOfSavesFromBefore(Time start) {
  return refusalOfExistingSaves(
      checkpoints::scanSaves(storage_, {.directory = kDirectory, .memory = {.isFirstScan = true}}).result, start);
}

}  // namespace trainingjob::simulation
