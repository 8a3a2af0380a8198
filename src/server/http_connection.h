#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "server/admission.h"
#include "server/http.h"
#include "server/stream.h"

namespace trainingjob {

// What the connections of one server share. It must outlive the run of their context.
struct HttpService {
  HttpHandler handler;
  std::size_t maxBodyBytes = 0;
  Admission admission;
  std::function<void()> onReturning;  // called after Admission::askToReturn()
};

// Counts a new connection, and answers its requests until it closes. `tls` is null for none.
void serveConnection(HttpService& service, Stream::Socket socket, std::string address, SSL_CTX* tls);

}  // namespace trainingjob
