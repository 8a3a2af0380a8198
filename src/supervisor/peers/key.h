#pragma once

#include "supervisor/peers/channel.h"

// How a job's pods come to share a key that no other pod can learn. The chief makes one for each attempt, and calls
// each worker by its name with it. A worker believes it because the chief's own name answers with its digest.
namespace trainingjob::peers {

// Returns a new key, which it has also written to the file.
std::string makeKey(const std::string& file);

// For the chief: answers one caller.
void answerWithDigest(const Descriptor& listener, const std::string& key);

// For the chief: returns once that worker has taken the key. It never gives up, since the controller knows why a pod is
// late, and ends the attempt if that lasts.
Channel handKeyTo(const std::string& host, Port port, const std::string& key);

// For a worker. It writes the key to the file, once it believes it.
class Doorkeeper {
 public:
  Doorkeeper(Port port, std::string keyFile) : port_(port), keyFile_(std::move(keyFile)) {}

  bool admits(const Channel& caller);

 private:
  Port port_;
  std::string keyFile_;
  std::string digest_;
  bool isProven_ = false;
};

}  // namespace trainingjob::peers
