#pragma once

#include <optional>
#include <string>

#include "supervisor/system.h"

namespace trainingjob::peers {

using Port = std::uint16_t;

// Callers are admitted one at a time, so a silent one holds the others up for this long.
inline constexpr Duration kTimeToShowKey = 1s;

// A frame is one of these, four bytes of length, and that many bytes. Only the caller's input is sent bare, after
// its Command.
enum class Kind : char {
  Key = 'k',      // opens every call to a worker
  Command = 'c',  // for an MPI worker's shell, or the word to start a Ray node
  Accepted = 'a',
  Refused = 'n',  // with the reason
  Output = '1',
  Error = '2',
  RankNews = 'r',  // for the rank log
  Exit = 'x',
  Digest = 'd',  // all that the chief says to a caller
};

struct Frame {
  Kind kind;
  std::string bytes;
};

// A TCP connection between two of a job's supervisors.
class Channel {
 public:
  explicit Channel(Descriptor socket);
  // It is not open if that fails.
  static Channel dial(const std::string& host, Port port);

  bool isOpen() const { return socket_.get() >= 0; }
  int descriptor() const { return socket_.get(); }
  std::string peerAddress() const;
  // Has receive() end within a minute of a peer that goes without closing.
  void noticePowerCut() const;
  bool send(Kind kind, std::string_view bytes = "") const;
  // Empty at the end, on an error, or if it is not whole in time.
  std::optional<Frame> receive(std::optional<Duration> timeLimit = std::nullopt) const;

 private:
  bool receiveBytes(std::string& bytes, std::optional<SteadyTime> deadline) const;

  Descriptor socket_;
};

// Exits if it cannot.
Descriptor listenForPeers(Port port);
Channel acceptPeer(const Descriptor& listener);

}  // namespace trainingjob::peers
