#include "controller/pod_cache.h"

#include "base/json.h"

namespace trainingjob {
namespace {

PodCache::Owner ownerOf(const OwnedPod& owned) { return {owned.jobKey, owned.jobUid, owned.pod.id.kind}; }

}  // namespace

Json PodCache::parse(std::string_view text) const { return parsePods(text); }

void PodCache::apply(const Json& object) {
  const std::string& uid = asText(child(object, "metadata", "uid"));
  if (!listed_) watchedUpTo_ = resourceVersionOf(object);
  auto owned = podFromJson(object, loop_.now());
  // It was orphaned or relabelled. StrayFinder tells which.
  if (!owned) return markGone(uid);
  if (listed_) listed_->insert(uid);
  const Place* known = findByUid(uid);
  if (known != nullptr && (known->id != owned->pod.id || known->owner != ownerOf(*owned))) markGone(uid);
  store(std::move(*owned));
}

void PodCache::remove(const Json& object) {
  apply(object);
  markGone(asText(child(object, "metadata", "uid")));
}

void PodCache::beginList() { listed_.emplace(); }

void PodCache::endList(std::uint64_t resourceVersion) {
  std::vector<std::string> missing;
  for (const auto& [uid, place] : places_) {
    const bool newerThanList = pods_.at(place.owner).at(place.id).resourceVersion > resourceVersion;
    if (!listed_->contains(uid) && !newerThanList) missing.push_back(uid);
  }
  for (const std::string& uid : missing) markGone(uid);
  listed_.reset();
  lostTrackAt_ = loop_.uptime();
  watchedUpTo_ = resourceVersion;
  onListed_();
}

void PodCache::applyAnswer(OwnedPod owned) {
  const Pods& known = podsOf(ownerOf(owned));
  if (const auto same = known.find(owned.pod.id); same != known.end() && same->second.uid == owned.pod.uid) return;
  // Only the watch tells whether a chief's exit came before or after its peer's.
  owned.pod = asCreated(owned.pod);
  owned.pod.awaitsWatch = true;
  // The watch has been past this pod without leaving it here, so it has come and gone.
  owned.pod.gone = owned.pod.resourceVersion <= watchedUpTo_;
  store(std::move(owned));
}

void PodCache::store(OwnedPod owned) {
  const Owner owner = ownerOf(owned);
  Pod& pod = pods_[owner][owned.pod.id];
  if (!pod.uid.empty() && pod.uid != owned.pod.uid) lostTrackAt_ = loop_.uptime();
  const bool firstSight = pod.awaitsWatch && pod.uid == owned.pod.uid;
  if (!firstSight && pod.resourceVersion >= owned.pod.resourceVersion) return;
  if (pod.uid == owned.pod.uid) {
    carryHistory(pod, owned.pod);
  } else {
    places_.erase(pod.uid);
  }
  pod = std::move(owned.pod);
  if (nodes_ != nullptr) takeFromNode(pod, pod.unreachableSince);
  if (!pod.gone) places_.try_emplace(pod.uid, Place{owner, pod.id});
  onChange_(owner);
}

void PodCache::takeFromNode(Pod& pod, std::optional<Time> markedUnreadyAt) const {
  const auto silence = nodes_->silenceOf(pod.node);
  pod.unreachableSince = silence ? silence : markedUnreadyAt;
  pod.onlyItsLeaseLapsed = silence && !markedUnreadyAt && !nodes_->isMarkedSilent(pod.node);
  pod.notice = nodes_->noticeOf(pod.node);
}

void PodCache::nodeChanged(const std::string& node) {
  std::set<Owner> changed;
  for (const auto& [uid, place] : places_) {
    Pod& pod = pods_.at(place.owner).at(place.id);
    if (pod.node != node) continue;
    takeFromNode(pod, std::nullopt);
    changed.insert(place.owner);
  }
  for (const Owner& owner : changed) onChange_(owner);
}

void PodCache::markGone(const std::string& uid) {
  const auto entry = places_.extract(uid);
  if (!entry) return;
  const Place& place = entry.mapped();
  Pod& pod = pods_.at(place.owner).at(place.id);
  pod.gone = true;
  // It can no longer be asked whether its kubelet was evicting it.
  if (auto& exit = pod.exit; exit && exit->mayBeEviction() && !exit->confirmed && !pod.terminal)
    exit->unprompted = false;
  onChange_(place.owner);
}

const Pods& PodCache::podsOf(const Owner& owner) const {
  static const Pods none;
  const auto found = pods_.find(owner);
  return found != pods_.end() ? found->second : none;
}

std::vector<const Pods*> PodCache::podsOfNamesakes(const Job& job) const {
  std::vector<const Pods*> found;
  const std::string key = job.key();
  for (auto next = pods_.lower_bound({key}); next != pods_.end() && next->first.jobKey == key; ++next) {
    if (next->first.jobUid != job.uid && next->first.kind == PodKind::Replica) found.push_back(&next->second);
  }
  return found;
}

const PodCache::Place* PodCache::findByUid(const std::string& uid) const {
  const auto found = places_.find(uid);
  return found != places_.end() ? &found->second : nullptr;
}

void PodCache::amend(const std::string& uid, const std::function<bool(Pod&)>& change) {
  const Place* place = findByUid(uid);
  if (place != nullptr && change(pods_.at(place->owner).at(place->id))) onChange_(place->owner);
}

void PodCache::forgetLogs(const Owner& owner) {
  const auto found = pods_.find(owner);
  if (found == pods_.end()) return;
  for (auto& [id, pod] : found->second) {
    if (pod.exit) pod.exit->log.reset();
    if (pod.command && pod.command->failure) pod.command->failure->log.reset();
  }
}

void PodCache::forget(const Owner& owner, const PodId& id) {
  const auto found = pods_.find(owner);
  if (found == pods_.end()) return;
  if (const auto pod = found->second.find(id); pod != found->second.end() && pod->second.gone) found->second.erase(pod);
  if (found->second.empty()) pods_.erase(found);
}

void PodCache::forgetAllGone(const Owner& owner) {
  const auto found = pods_.find(owner);
  if (found == pods_.end()) return;
  std::erase_if(found->second, [](const auto& entry) { return entry.second.gone; });
  if (found->second.empty()) pods_.erase(found);
}

}  // namespace trainingjob
