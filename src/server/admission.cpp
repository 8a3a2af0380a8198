#include "server/admission.h"

#include <algorithm>

namespace trainingjob {

Admission::Guest* Admission::quietestOfGreediest(const Room& room, const auto& mayClose) {
  Guest* chosen = nullptr;
  std::size_t most = 0;
  for (const auto& [address, guests] : room.byAddress) {
    Guest& quietest = *guests.front();
    const bool greedier = guests.size() > most || (guests.size() == most && quietest.enteredAt_ < chosen->enteredAt_);
    if (!greedier || !mayClose(quietest, guests.size())) continue;
    chosen = &quietest;
    most = guests.size();
  }
  return chosen;
}

bool Admission::makeRoom(Clock::time_point now) { return counted_.size + finished_.size < limit_ || closeOne(now); }

bool Admission::closeOne(Clock::time_point now) {
  if (finished_.size > 0) {
    quietestOfGreediest(finished_, [](const Guest&, std::size_t) { return true; })->close();
    return true;
  }
  Guest* chosen = quietestOfGreediest(counted_, [now](const Guest& guest, std::size_t ofItsAddress) {
    return guest.answered_ || (now - guest.enteredAt_) * static_cast<Clock::rep>(ofItsAddress) >= kPatience;
  });
  if (chosen != nullptr) chosen->close();
  return chosen != nullptr;
}

void Admission::enter(Guest& guest, Clock::time_point now) {
  guest.enteredAt_ = now;
  guest.answered_ = false;
  move(guest, counted_);
}

void Admission::leave(Guest& guest) {
  Room* room = std::exchange(guest.room_, nullptr);
  if (room == nullptr) return;
  --room->size;
  const auto own = room->byAddress.find(guest.address);
  own->second.erase(guest.place_);
  if (own->second.empty()) room->byAddress.erase(own);
}

void Admission::noteRequest(Guest& guest) { move(guest, counted_); }

void Admission::park(Guest& guest) {
  move(guest, parked_);
  mostParked_ = std::max(mostParked_, parked_.size);
}

void Admission::rest(Guest& guest) {
  move(guest, resting_);
  // The handler bounds only those that are parked. A client could have one parked after another, and keep them all.
  if (resting_.size + returning_.size <= mostParked_ + limit_) return;
  const Room& fuller = resting_.size >= returning_.size ? resting_ : returning_;
  quietestOfGreediest(fuller, [](const Guest&, std::size_t) { return true; })->close();
}

void Admission::askToReturn(Guest& guest) { move(guest, returning_); }

void Admission::admitReturning(Clock::time_point now) {
  auto next = returning_.byAddress.upper_bound(lastReturned_);
  if (next == returning_.byAddress.end()) next = returning_.byAddress.begin();
  lastReturned_ = next->first;
  Guest& guest = *next->second.front();
  enter(guest, now);
  guest.resume();
}

void Admission::move(Guest& guest, Room& room) {
  auto owner = guest.shared_from_this();
  leave(guest);
  Guests& own = room.byAddress[guest.address];
  guest.place_ = own.insert(own.end(), std::move(owner));
  guest.room_ = &room;
  ++room.size;
}

}  // namespace trainingjob
