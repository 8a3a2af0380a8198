#pragma once

#include <chrono>
#include <cstddef>
#include <list>
#include <map>
#include <memory>
#include <string>

namespace trainingjob {

// Decides which connections a server keeps. It owns each from enter() to leave(), and does no I/O.
//
// Only counted connections may read a request, so the limit on them bounds the server's memory. At that limit, the
// address with the most connections gives up its quietest. A burst is not an attack, though: a connection is spared
// for a while until it has had an answer, and if all are spared, the next one has to wait.
class Admission {
 public:
  using Clock = std::chrono::steady_clock;

  // How long a connection is spared, divided by the number that its address holds. So a few addresses cannot keep
  // others waiting by filling the server.
  static constexpr std::chrono::milliseconds kPatience{5000};

  class Guest;

 private:
  using Guests = std::list<std::shared_ptr<Guest>>;  // the quietest first
  struct Room {
    std::map<std::string, Guests> byAddress;
    std::size_t size = 0;
  };

 public:
  class Guest : public std::enable_shared_from_this<Guest> {
   public:
    explicit Guest(std::string clientAddress) : address(std::move(clientAddress)) {}
    virtual ~Guest() = default;

    // Must call leave().
    virtual void close() = 0;
    // It is counted again, after askToReturn().
    virtual void resume() = 0;

    const std::string address;

   private:
    friend Admission;
    Room* room_ = nullptr;
    Guests::iterator place_;
    Clock::time_point enteredAt_;
    bool answered_ = false;
  };

  explicit Admission(std::size_t limit) : limit_(limit) {}

  // Whether one more may be counted, if need be by closing another.
  bool makeRoom(Clock::time_point now);
  // Closes a counted connection, unless all are spared.
  bool closeOne(Clock::time_point now);

  // Counts a new connection. Make room first.
  void enter(Guest& guest, Clock::time_point now);
  void leave(Guest& guest);
  void noteRequest(Guest& guest);
  void noteAnswer(Guest& guest) { guest.answered_ = true; }
  // Its last answer is sent, so it is the first to be closed.
  void noteFinished(Guest& guest) { move(guest, finished_); }

  // Its request waits outside the limit, and it is never closed to make room.
  void park(Guest& guest);
  // One that has been parked stays outside the limit between requests, since thousands may be answered at once.
  void rest(Guest& guest);
  // A resting one has a request to read, and waits to be counted.
  void askToReturn(Guest& guest);
  bool anyReturning() const { return returning_.size > 0; }
  // Resumes one of those, taking their addresses by turns. Make room first.
  void admitReturning(Clock::time_point now);

 private:
  void move(Guest& guest, Room& room);
  // Of the address with the most, among those whose quietest connection passes the test. Null if none does.
  static Guest* quietestOfGreediest(const Room& room, const auto& mayClose);

  std::size_t limit_;
  Room counted_;
  Room finished_;  // these count too
  Room parked_;
  Room resting_;
  Room returning_;
  std::size_t mostParked_ = 0;
  std::string lastReturned_;  // an address
};

}  // namespace trainingjob
