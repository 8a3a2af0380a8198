#include "supervisor/observer/socket_traffic.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <netinet/in.h>

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "supervisor/system.h"

namespace trainingjob {
namespace {

using BytesByInode = std::map<std::uint64_t, std::int64_t>;

BytesByInode socketsOf(const std::vector<ProcessInfo>& processes) {
  constexpr std::string_view kPrefix = "socket:[";
  BytesByInode sockets;
  for (const ProcessInfo& process : processes) {
    const std::string folder = "/proc/" + std::to_string(process.pid) + "/fd";
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
      std::error_code closed;
      const std::string target = std::filesystem::read_symlink(entry->path(), closed);
      if (!target.starts_with(kPrefix)) continue;
      const std::string inode = target.substr(kPrefix.size(), target.size() - kPrefix.size() - 1);
      if (const auto number = parseNumber<std::uint64_t>(inode)) sockets[*number] = 0;
    }
  }
  return sockets;
}

// What the bytes lack is zero, as are the fields that an older kernel does not have.
template <class Struct>
Struct structAt(std::string_view bytes) {
  Struct value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof(value));
  return value;
}

// Netlink pads each part to four bytes.
std::string_view afterPart(std::string_view bytes, std::size_t length) {
  return bytes.substr(std::min<std::size_t>(NLMSG_ALIGN(length), bytes.size()));
}

void readSocket(std::string_view description, BytesByInode& sockets) {
  const auto socket = sockets.find(structAt<inet_diag_msg>(description).idiag_inode);
  if (socket == sockets.end()) return;
  for (std::string_view rest = afterPart(description, sizeof(inet_diag_msg)); !rest.empty();) {
    const auto attribute = structAt<rtattr>(rest);
    if (attribute.rta_len < sizeof(rtattr)) return;
    if (attribute.rta_type == INET_DIAG_INFO) {
      const auto info = structAt<tcp_info>(afterPart(rest.substr(0, attribute.rta_len), sizeof(rtattr)));
      socket->second = static_cast<std::int64_t>(info.tcpi_bytes_acked + info.tcpi_bytes_received);
    }
    rest = afterPart(rest, attribute.rta_len);
  }
}

// Asks as `ss -ti` does, which needs no privilege. See sock_diag(7).
bool readCounters(std::uint8_t family, BytesByInode& sockets) {
  constexpr std::uint32_t kAllStatesButTimeWait = ~(1U << 6);
  const struct {
    nlmsghdr header;
    inet_diag_req_v2 query;
  } request{
      {.nlmsg_len = sizeof(request), .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
      {.sdiag_family = family,
       .sdiag_protocol = IPPROTO_TCP,
       .idiag_ext = 1U << (INET_DIAG_INFO - 1),
       .idiag_states = kAllStatesButTimeWait}};
  const Descriptor kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  if (send(kernel.get(), &request, sizeof(request), 0) < 0) return false;
  std::string block(std::size_t{32} * 1024, '\0');
  for (ssize_t length = 0; (length = recv(kernel.get(), block.data(), block.size(), MSG_DONTWAIT)) > 0;) {
    for (std::string_view rest(block.data(), length); !rest.empty();) {
      const auto header = structAt<nlmsghdr>(rest);
      const std::string_view payload = afterPart(rest.substr(0, header.nlmsg_len), sizeof(header));
      if (header.nlmsg_type == NLMSG_DONE) return structAt<int>(payload) == 0;
      if (header.nlmsg_type != SOCK_DIAG_BY_FAMILY || header.nlmsg_len < sizeof(header)) return false;
      readSocket(payload, sockets);
      rest = afterPart(rest, header.nlmsg_len);
    }
  }
  return false;
}

}  // namespace

std::optional<std::int64_t> SocketTraffic::newBytesOf(const std::vector<ProcessInfo>& processes) {
  BytesByInode sockets = socketsOf(processes);
  if (!sockets.empty()) {
    if (!readCounters(AF_INET, sockets)) return std::nullopt;
    // A node may have no IPv6.
    readCounters(AF_INET6, sockets);
  }
  std::int64_t bytes = 0;
  for (const auto& [inode, total] : sockets) bytes += std::max<std::int64_t>(total - bytesByInode_[inode], 0);
  bytesByInode_ = std::move(sockets);
  return bytes;
}

}  // namespace trainingjob
