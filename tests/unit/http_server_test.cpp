#include "server/http_server.h"

#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <malloc.h>
#include <netinet/tcp.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <boost/asio/io_context.hpp>
#include <deque>
#include <filesystem>

#include "controller/report_forwarder.h"
#include "server/admission.h"
#include "support/manual_loop.h"

namespace trainingjob {
namespace http_server_test {

using namespace std::chrono_literals;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::size_t kLimit = 4;
constexpr int kCrowd = 40;

ServerCertificate selfSigned() {
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(X509_new(), X509_free);
  X509_gmtime_adj(X509_getm_notBefore(certificate.get()), 0);
  X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 3600);
  X509_set_pubkey(certificate.get(), key.get());
  X509_sign(certificate.get(), key.get(), EVP_sha256());
  std::string path = testing::TempDir() + "certificate-XXXXXX";
  FILE* file = fdopen(mkstemp(path.data()), "w");
  PEM_write_X509(file, certificate.get());
  PEM_write_PrivateKey(file, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  fclose(file);
  ServerCertificate loaded(path, path);
  std::filesystem::remove(path);
  return loaded;
}

// Never blocks, so that it can share a thread with the server.
class Client {
 public:
  // It connects from 127.0.0.<host>.
  Client(int port, int host, SSL_CTX* tls) : socket_(socket(AF_INET, SOCK_STREAM, 0)), tls_(nullptr, SSL_free) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK - 1 + host)}};
    EXPECT_EQ(bind(socket_, reinterpret_cast<sockaddr*>(&address), sizeof(address)), 0);
    address = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(socket_, reinterpret_cast<sockaddr*>(&address), sizeof(address)), 0);
    const int on = 1;
    setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    if (tls == nullptr) return;
    tls_.reset(SSL_new(tls));
    SSL_set_bio(tls_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    SSL_set_connect_state(tls_.get());
  }
  Client(const Client&) = delete;
  ~Client() { hangUp(); }

  void send(const std::string& text) { unsent_ += text; }
  void post(const std::string& path, const std::string& body = "", const std::string& headers = "") {
    send("POST " + path + " HTTP/1.1\r\n" + headers + "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" +
         body);
  }
  void hangUp() {
    if (socket_ >= 0) close(std::exchange(socket_, -1));
  }

  void pump() {
    if (socket_ < 0) return;
    std::array<char, 16384> piece{};
    ssize_t size = 0;
    while ((size = recv(socket_, piece.data(), piece.size(), MSG_DONTWAIT)) > 0) {
      if (tls_) {
        BIO_write(SSL_get_rbio(tls_.get()), piece.data(), static_cast<int>(size));
      } else {
        received.append(piece.data(), size);
      }
    }
    if (size == 0 || errno != EAGAIN) closed = true;
    if (tls_) {
      if (!unsent_.empty() && SSL_write(tls_.get(), unsent_.data(), static_cast<int>(unsent_.size())) > 0)
        unsent_.clear();
      while ((size = SSL_read(tls_.get(), piece.data(), piece.size())) > 0) received.append(piece.data(), size);
      while ((size = BIO_read(SSL_get_wbio(tls_.get()), piece.data(), piece.size())) > 0)
        wire_.append(piece.data(), size);
    } else {
      wire_ += std::exchange(unsent_, "");
    }
    size = ::send(socket_, wire_.data(), wire_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (size > 0) wire_.erase(0, size);
  }

  std::string received;
  bool closed = false;  // by the server

 private:
  int socket_;
  std::unique_ptr<SSL, decltype(&SSL_free)> tls_;
  std::string unsent_;
  std::string wire_;
};

// The parameter says whether to use TLS. The server parks /park, holds /hold without parking, and echoes the rest.
class HttpServerTest : public testing::TestWithParam<bool> {
 protected:
  struct Held {
    HttpRequest request;
    Respond respond;
  };

  void handle(const HttpRequest& request, const Respond& respond) {
    last = request;
    if (request.path == "/park") request.park();
    if (request.path == "/park" || request.path == "/hold") return held.push_back({request, respond});
    respond({200, request.body + "."});
  }

  Client& connectFrom(int host) {
    return clients.emplace_back(server.port(), host, GetParam() ? clientTls.get() : nullptr);
  }

  [[nodiscard]] bool runUntil(const std::function<bool()>& done, std::chrono::milliseconds longest = 20s) {
    const auto deadline = std::chrono::steady_clock::now() + longest;
    while (!done()) {
      if (std::chrono::steady_clock::now() > deadline) return false;
      for (Client& client : clients) client.pump();
      context.run_for(1ms);
    }
    return true;
  }
  void settle() {
    std::ignore = runUntil([] { return false; }, 50ms);
  }

  // The next answer that ends so.
  std::string answerTo(Client& client, const std::string& ending = ".") {
    EXPECT_TRUE(runUntil([&] { return client.received.ends_with(ending) || client.closed; }));
    return std::exchange(client.received, "");
  }

  void answerHeld() {
    for (const Held& each : std::exchange(held, {})) each.respond({200, "held."});
  }

  // Parks a request after which the connection is to close, as a supervisor's is, and answers it.
  void expectLastAnswer(Client& client, std::size_t size) {
    client.post("/park", "", "Connection: close\r\n");
    ASSERT_TRUE(runUntil([&] { return !held.empty(); }));
    const std::string body = std::string(size, 'x') + "!";
    std::exchange(held, {})[0].respond({200, body});
    EXPECT_TRUE(answerTo(client, "!").ends_with("\r\n\r\n" + body));
    EXPECT_TRUE(runUntil([&] { return client.closed; }));
  }

  void parkCrowd() {
    for (int host = 1; host <= kCrowd; ++host) connectFrom(host).post("/park");
    ASSERT_TRUE(runUntil([&] { return held.size() == kCrowd; }));
  }

  // Requests that never end, all from one address.
  void flood() {
    for (int i = 0; i < kCrowd; ++i) connectFrom(200).send("POST / HTTP/1.1\r\n");
  }

  std::size_t closedCount() const { return std::ranges::count(clients, true, &Client::closed); }

  boost::asio::io_context context;
  HttpServer server{context,
                    0,
                    {.bodyBytes = 50'000, .connections = kLimit},
                    [this](const HttpRequest& request, const Respond& respond) { handle(request, respond); },
                    GetParam() ? std::optional(selfSigned()) : std::nullopt};
  std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> clientTls{SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
  std::deque<Client> clients;
  std::vector<Held> held;
  HttpRequest last;
};

INSTANTIATE_TEST_SUITE_P(, HttpServerTest, testing::Bool(),
                         [](const auto& each) { return each.param ? "Tls" : "Plain"; });

TEST_P(HttpServerTest, ReadsRequestsOneAfterAnotherOnAConnection) {
  Client& client = connectFrom(7);
  client.post("/echo?query", "one", "Authorization: bearer secret\r\n");
  EXPECT_THAT(answerTo(client), StartsWith("HTTP/1.1 200 OK\r\n"));
  EXPECT_EQ(last.path, "/echo");
  EXPECT_EQ(last.bearerToken, "secret");
  EXPECT_THAT(last.client, EndsWith("127.0.0.7"));

  const std::string large(50'000, 'x');
  client.post("/echo", large);
  client.post("/echo", "last", "Connection: close\r\n");
  EXPECT_THAT(answerTo(client, "last."), HasSubstr(large + "."));
  EXPECT_TRUE(runUntil([&] { return client.closed; }));
}

TEST_P(HttpServerTest, RefusesWhatIsTooLargeOrNotHttp) {
  connectFrom(1).post("/echo", std::string(50'001, 'x'));
  connectFrom(2).post("/echo", "", "Padding: " + std::string(20'000, 'x') + "\r\n");
  connectFrom(3).send("hello\r\n\r\n");
  ASSERT_TRUE(runUntil([&] { return closedCount() == 3; }));
  EXPECT_THAT(clients[0].received, StartsWith("HTTP/1.1 413"));
  EXPECT_THAT(clients[1].received, StartsWith("HTTP/1.1 431"));
  EXPECT_THAT(clients[2].received, StartsWith("HTTP/1.1 400"));
}

TEST_P(HttpServerTest, SendsALocationAndABodyLargerThanTheSocketTakes) {
  Client& client = connectFrom(1);
  client.post("/hold");
  ASSERT_TRUE(runUntil([&] { return !held.empty(); }));
  const auto body = std::make_shared<const std::string>(std::string(16 << 20, 'x') + "!");
  held[0].respond({.status = 307, .sharedBody = body, .location = "http://leader/hold"});
  const std::string answer = answerTo(client, "!");
  EXPECT_TRUE(answer.ends_with(*body));
  EXPECT_THAT(answer.substr(0, 200), HasSubstr("\r\nLocation: http://leader/hold\r\n"));
}

TEST_P(HttpServerTest, ParkedConnectionsOutnumberTheLimitAndOutlastAFlood) {
  parkCrowd();
  flood();
  ASSERT_TRUE(runUntil([&] { return closedCount() >= 1; }));
  answerHeld();
  for (int i = 0; i < kCrowd; ++i) EXPECT_THAT(answerTo(clients[i]), EndsWith("held."));
}

TEST_P(HttpServerTest, ACrowdThatIsAnsweredAtOnceReportsAndAsksAgainOnItsConnections) {
  parkCrowd();
  answerHeld();
  for (Client& client : clients) EXPECT_THAT(answerTo(client), HasSubstr("keep-alive"));
  for (Client& client : clients) client.post("/echo", "report");
  for (Client& client : clients) EXPECT_THAT(answerTo(client), EndsWith("report."));
  for (Client& client : clients) client.post("/park");
  EXPECT_TRUE(runUntil([&] { return held.size() == kCrowd; }));
  EXPECT_EQ(closedCount(), 0);
}

TEST_P(HttpServerTest, ACrowdOfNewConnectionsWaitsForASlowHandler) {
  for (int host = 1; host <= kCrowd; ++host) connectFrom(host).post("/hold");
  for (std::size_t parked = 0; parked < kCrowd; parked += kLimit) {
    ASSERT_TRUE(runUntil([&] { return held.size() >= parked + kLimit; }));
    settle();
    ASSERT_EQ(held.size(), parked + kLimit);
    for (std::size_t i = parked; i < held.size(); ++i) held[i].request.park();
  }
  answerHeld();
  for (Client& client : clients) EXPECT_THAT(answerTo(client), EndsWith("held."));
}

TEST_P(HttpServerTest, RequestsOnConnectionsThatWereParkedCountAgain) {
  parkCrowd();
  answerHeld();
  for (Client& client : clients) client.post("/hold");
  ASSERT_TRUE(runUntil([&] { return held.size() >= kLimit; }));
  settle();
  EXPECT_EQ(held.size(), kLimit);
  EXPECT_EQ(closedCount(), 0);
}

TEST_P(HttpServerTest, AnIdleConnectionGivesWayAtOnce) {
  for (int host = 1; host <= kCrowd; ++host) connectFrom(host).post("/echo");
  EXPECT_TRUE(runUntil([&] { return closedCount() == kCrowd - kLimit; }, Admission::kPatience));
  for (Client& client : clients) EXPECT_THAT(answerTo(client), StartsWith("HTTP/1.1 200"));
}

TEST_P(HttpServerTest, AClientCannotGatherConnectionsByHavingOneParkedAfterAnother) {
  for (int i = 0; i < kCrowd; ++i) {
    connectFrom(1).post("/park");
    ASSERT_TRUE(runUntil([&] { return !held.empty(); }));
    answerHeld();
  }
  EXPECT_TRUE(runUntil([&] { return closedCount() == kCrowd - kLimit - 1; }));
}

TEST_P(HttpServerTest, ParkingAfterTheAnswerDoesNothing) {
  connectFrom(1).post("/echo");
  answerTo(clients[0]);
  last.park();
  for (int host = 2; host < 2 + static_cast<int>(kLimit); ++host) connectFrom(host).post("/hold");
  EXPECT_TRUE(runUntil([&] { return clients[0].closed; }));
}

TEST_P(HttpServerTest, ARequestSentAheadOfAParkedOneEndsTheConnection) {
  Client& client = connectFrom(1);
  client.post("/park");
  client.post("/echo");
  ASSERT_TRUE(runUntil([&] { return !held.empty(); }));
  answerHeld();
  EXPECT_THAT(answerTo(client), HasSubstr("Connection: close"));
  EXPECT_TRUE(runUntil([&] { return client.closed; }));
}

TEST_P(HttpServerTest, AnsweringClientsThatHaveGoneHarmsNoOther) {
  parkCrowd();
  for (Client& client : clients) client.hangUp();
  // Large enough for several writes, of which a later one meets the reset.
  for (const Held& each : held) each.respond({200, std::string(200'000, 'x')});
  Client& next = connectFrom(1);
  next.post("/echo", "mine");
  EXPECT_THAT(answerTo(next), EndsWith("\r\n\r\nmine."));
}

TEST_P(HttpServerTest, AnswersAParkedLastRequestWhateverTheCipherAndSize) {
  for (const char* suite : {"TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"}) {
    ASSERT_EQ(SSL_CTX_set_ciphersuites(clientTls.get(), suite), 1);
    expectLastAnswer(connectFrom(1), 10);
  }
  // More than the socket takes, and more records than one byte can count.
  expectLastAnswer(connectFrom(1), 16 << 20);
}

TEST_P(HttpServerTest, AnswersAParkedLastRequestThatTheSealerCannotTakeOver) {
  Client& used = connectFrom(1);
  used.post("/echo");
  answerTo(used);
  expectLastAnswer(used, 10);
  SSL_CTX_set_tlsext_max_fragment_length(clientTls.get(), TLSEXT_max_fragment_length_512);
  expectLastAnswer(connectFrom(1), 5000);
  SSL_CTX_set_tlsext_max_fragment_length(clientTls.get(), TLSEXT_max_fragment_length_DISABLED);
  SSL_CTX_set_max_proto_version(clientTls.get(), TLS1_2_VERSION);
  expectLastAnswer(connectFrom(1), 10);
}

TEST_P(HttpServerTest, AParkedLastRequestHoldsLittleMemory) {
  const auto parkOne = [&] {
    const std::size_t before = held.size();
    connectFrom(1).post("/park", "", "Connection: close\r\n");
    ASSERT_TRUE(runUntil([&] { return held.size() > before; }));
    clients.clear();
  };
  parkOne();  // OpenSSL fills its caches.
  const std::size_t before = mallinfo2().uordblks;
  for (int i = 0; i < kCrowd; ++i) parkOne();
  EXPECT_LE(mallinfo2().uordblks, before + std::size_t{kCrowd} * 4096);
}

class AdmissionTest : public testing::Test {
 protected:
  struct Visitor : Admission::Guest {
    Visitor(Admission& host, std::string from) : Guest(std::move(from)), admission(host) {}
    void close() override {
      closed = true;
      admission.leave(*this);
    }
    void resume() override {}

    Admission& admission;
    bool closed = false;
  };

  std::shared_ptr<Visitor> enter(const std::string& address, Admission::Clock::duration after = 0s) {
    auto visitor = std::make_shared<Visitor>(admission, address);
    admission.enter(*visitor, start + after);
    return visitor;
  }

  Admission admission{100};
  Admission::Clock::time_point start;
};

TEST_F(AdmissionTest, ManyAddressesAreSparedForTheWholePatienceAndThenTheOldestGoes) {
  const auto oldest = enter("oldest");
  for (int i = 1; i < 100; ++i) enter(std::to_string(i), 1ms);
  EXPECT_FALSE(admission.makeRoom(start + Admission::kPatience - 1ms));
  EXPECT_TRUE(admission.makeRoom(start + Admission::kPatience + 1ms));
  EXPECT_TRUE(oldest->closed);
}

TEST_F(AdmissionTest, OneThatHasHadItsLastAnswerGoesBeforeAnyThatStillWaits) {
  const auto waiting = enter("slow");
  for (int i = 2; i < 100; ++i) enter(std::to_string(i), 1ms);
  const auto finished = enter("quick", 1s);
  admission.noteFinished(*finished);
  EXPECT_TRUE(admission.makeRoom(start + 2 * Admission::kPatience));
  EXPECT_TRUE(finished->closed && !waiting->closed);
}

TEST_F(AdmissionTest, AnAddressThatFillsTheServerSoonLosesItsQuietestConnection) {
  const auto modest = enter("modest");
  const auto active = enter("greedy");
  const auto quiet = enter("greedy");
  for (int i = 3; i < 100; ++i) enter("greedy");
  admission.noteRequest(*active);
  EXPECT_TRUE(admission.makeRoom(start + Admission::kPatience / 90));
  EXPECT_TRUE(quiet->closed);
  EXPECT_FALSE(modest->closed || active->closed);
}

TEST(ReportForwarderTest, RedirectsAWaitForADirectiveToTheLeaderIfThereIsOne) {
  kube::ManualLoop loop;
  ReportForwarder forwarder(loop, {});
  const auto answer = [&](const std::string& leaderUrl, const std::string& path) {
    HttpResponse given;
    forwarder.forward(leaderUrl, {.method = "POST", .path = path}, [&](const HttpResponse& each) { given = each; });
    return std::pair(given.status, given.location);
  };
  using testing::Pair;
  EXPECT_THAT(answer("https://[::1]:8443", "/job/directive"), Pair(307, "https://[::1]:8443/job/directive"));
  EXPECT_THAT(answer("", "/job/directive"), Pair(503, ""));
  EXPECT_THAT(answer("https://[::1]:8443", "job/directive"), Pair(404, ""));
}

}  // namespace http_server_test
}  // namespace trainingjob
