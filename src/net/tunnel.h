#pragma once

#include "net/wire.h"

namespace trainingjob::net {

// A connection to the server through an HTTP or SOCKS proxy. Throws Wire::Broken.
std::unique_ptr<Wire> openTunnel(const Url& proxy, const Url& server, const Patience& patience);

}  // namespace trainingjob::net
