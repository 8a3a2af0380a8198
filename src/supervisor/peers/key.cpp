#include "supervisor/peers/key.h"

#include <openssl/crypto.h>
#include <sys/random.h>
#include <unistd.h>

#include <thread>

#include "api/timing.h"
#include "net/encoding.h"
#include "supervisor/dns.h"
#include "supervisor/keeper/command.h"

namespace trainingjob::peers {
namespace {

// It binds the key to this attempt, and gives nothing of it away.
std::string digestOf(const std::string& key) {
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  return net::sha256(variable("TRAINING_CHIEF_HOST") + " " + variable("TRAINING_ATTEMPT") + " " + key);
}

}  // namespace

std::string makeKey(const std::string& file) {
  constexpr int kKeyBytes = 33;
  std::string bytes(kKeyBytes, '\0');
  if (getrandom(bytes.data(), bytes.size(), 0) != kKeyBytes) cannotSupervise("getrandom");
  std::string key = net::encodeBase64(bytes);
  writeSmallFile(file, key);
  return key;
}

void answerWithDigest(const Descriptor& listener, const std::string& key) {
  acceptPeer(listener).send(Kind::Digest, digestOf(key));
}

Channel handKeyTo(const std::string& host, Port port, const std::string& key) {
  constexpr Duration kTimeBeforeSayingSo = 30s;
  const SteadyTime started = steadyNow();
  for (bool hasSaidSo = false;; std::this_thread::sleep_for(std::clamp<Duration>(since(started) / 10, 20ms, 500ms))) {
    Channel worker = awaitNames({host}) ? Channel::dial(host, port) : Channel(Descriptor());
    const auto answer = worker.send(Kind::Key, key) ? worker.receive(kTimeToAnswerUnderLoad) : std::nullopt;
    if (answer && answer->kind == Kind::Accepted) return worker;
    if (since(started) > kTimeBeforeSayingSo && !std::exchange(hasSaidSo, true))
      writeAll(STDERR_FILENO,
               "trainingjob-supervisor: waiting for " + host + " on port " + std::to_string(port) + "\n");
  }
}

bool Doorkeeper::admits(const Channel& caller) {
  const auto shown = caller.receive(kTimeToShowKey);
  if (!shown || shown->kind != Kind::Key) return false;
  if (digest_.empty()) {
    const auto answer = Channel::dial(variable("TRAINING_CHIEF_HOST"), port_).receive(kHeartbeatInterval);
    if (answer && answer->kind == Kind::Digest) digest_ = answer->bytes;
  }
  const std::string digest = digestOf(shown->bytes);
  if (digest.size() != digest_.size() || CRYPTO_memcmp(digest.data(), digest_.data(), digest.size()) != 0) {
    // A chief of another attempt may have answered.
    if (!isProven_) digest_.clear();
    caller.send(Kind::Refused, "refused: the caller is not of this job's attempt " + variable("TRAINING_ATTEMPT"));
    return false;
  }
  if (!std::exchange(isProven_, true)) writeSmallFile(keyFile_, shown->bytes);
  return caller.send(Kind::Accepted);
}

}  // namespace trainingjob::peers
