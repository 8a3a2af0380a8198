#include "supervisor/dns.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <resolv.h>
#include <sys/random.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <thread>

#include "api/timing.h"
#include "supervisor/hosts_file.h"
#include "supervisor/system.h"

namespace trainingjob {
namespace {

// As long as a miss would have been cached.
constexpr Duration kLongestWait = 30s;
constexpr Duration kFirstPause = 50ms;
constexpr Duration kLongestPause = 500ms;
// Record types that IANA has not assigned.
constexpr int kFirstUnassignedType = 1000;
constexpr int kUnassignedTypes = 30000;

class Resolver {
 public:
  Resolver() {
    res_ninit(&state_);
    state_.retrans = 1;
    state_.retry = 1;
  }
  Resolver(const Resolver&) = delete;
  ~Resolver() { res_nclose(&state_); }

  const char* firstSearchDomain() const { return state_.dnsrch[0]; }

  // Returns h_errno. CoreDNS caches an answer for one name and type, and for any type says whether the name
  // exists. So a type that nobody has asked for gets a fresh answer, and spoils no other.
  int probe(const std::string& host) {
    std::uint32_t random = 0;
    std::ignore = getrandom(&random, sizeof(random), GRND_NONBLOCK);
    const int type = kFirstUnassignedType + static_cast<int>(random % kUnassignedTypes);
    const int length =
        res_nquerydomain(&state_, host.c_str(), firstSearchDomain(), ns_c_in, type, answer_.data(), kAnswerBytes);
    return length >= 0 ? NO_DATA : state_.res_h_errno;
  }

  bool find(const std::string& host, ns_type type, void* address, std::size_t size) {
    const int length = res_nsearch(&state_, host.c_str(), ns_c_in, type, answer_.data(), kAnswerBytes);
    ns_msg message{};
    if (length < 0 || ns_initparse(answer_.data(), std::min(length, kAnswerBytes), &message) != 0) return false;
    ns_rr record{};
    for (int index = 0; ns_parserr(&message, ns_s_an, index, &record) == 0; ++index) {
      if (record.type != type || record.rdlength != size) continue;
      std::memcpy(address, record.rdata, size);
      return true;
    }
    return false;
  }

 private:
  static constexpr int kAnswerBytes = 2048;

  struct __res_state state_{};
  std::array<unsigned char, kAnswerBytes> answer_{};
};

}  // namespace

bool awaitNames(const std::vector<std::string>& hosts) {
  if (hosts.empty()) return true;
  Resolver resolver;
  if (resolver.firstSearchDomain() == nullptr) return true;
  const SteadyTime started = steadyNow();
  SteadyTime answered = started;
  for (const std::string& host : hosts) {
    for (int outcome = 0; (outcome = resolver.probe(host)) != NO_DATA;) {
      if (outcome == HOST_NOT_FOUND) answered = steadyNow();
      if (since(started) > kLongestWait || since(answered) > kTimeToAnswer) return outcome != HOST_NOT_FOUND;
      std::this_thread::sleep_for(std::clamp(since(started) / 10, kFirstPause, kLongestPause));
    }
  }
  return true;
}

std::optional<sockaddr_storage> resolve(const std::string& host, std::uint16_t port) {
  sockaddr_in v4{.sin_family = AF_INET, .sin_port = htons(port)};
  sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = htons(port)};
  const auto stored = [](const auto& address) {
    sockaddr_storage storage{};
    std::memcpy(&storage, &address, sizeof(address));
    return storage;
  };
  for (const std::string& text : {host, addressShownFor(host)}) {
    if (inet_pton(AF_INET, text.c_str(), &v4.sin_addr) == 1) return stored(v4);
    if (inet_pton(AF_INET6, text.c_str(), &v6.sin6_addr) == 1) return stored(v6);
  }
  Resolver resolver;
  if (resolver.find(host, ns_t_a, &v4.sin_addr, sizeof(v4.sin_addr))) return stored(v4);
  if (resolver.find(host, ns_t_aaaa, &v6.sin6_addr, sizeof(v6.sin6_addr))) return stored(v6);
  return std::nullopt;
}

}  // namespace trainingjob
