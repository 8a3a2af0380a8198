#include "supervisor/bucket/rclone.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <random>
#include <thread>

#include "api/timing.h"
#include "base/text.h"
#include "net/http_client.h"
#include "supervisor/system.h"

namespace trainingjob::rclone {
namespace {

constexpr const char* kCertificatesInImage = "/etc/ssl/certs/ca-certificates.crt";
constexpr const char* kCertificatesFolder = "certificates";

std::filesystem::path ownFolder() { return std::filesystem::path(ownProgram()).parent_path(); }

// Whoever knows it can use the job's credentials, and on the host's network any process can reach the port.
std::string newPassword() {
  std::random_device random;
  std::string password;
  for (int i = 0; i < 4; ++i) password += std::to_string(random());
  return password;
}

// Never destroyed: its thread runs until the process exits.
class Server {
 public:
  Server() { std::thread(&Server::run, this).detach(); }

  net::Response send(net::Request request, Duration limit) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kLongestOutage / 2, [this] { return url_ || !lastWords_.empty(); });
    if (!url_) return {.body = "rclone does not run: " + lastWords_};
    net::HttpClient client({.server = *url_});
    lock.unlock();
    request.headers["Authorization"] = net::Url{.user = kUser, .password = password_}.basicCredentials();
    return client.send(request, {.patience = {.silence = limit}});
  }

 private:
  static constexpr const char* kUser = "supervisor";

  pid_t spawn(int output) const {
    constexpr int kBelowTraining = 10;
    auto variables = variablesFrom(ownVariables());
    variables["RCLONE_RC_USER"] = kUser;
    variables["RCLONE_RC_PASS"] = password_;
    // The user's image may have no certificates.
    variables.emplace("SSL_CERT_DIR", "/etc/ssl/certs:" + (ownFolder() / kCertificatesFolder).native());
    std::vector<std::string> entries, words{ownFolder() / "rclone",
                                            "rcd",
                                            "--rc-addr=127.0.0.1:0",
                                            "--rc-serve",
                                            "--rc-server-read-timeout=0",
                                            "--rc-server-write-timeout=0",
                                            "--config=/dev/null",
                                            "--log-level=NOTICE",
                                            "--log-file=",
                                            "--contimeout=10s",
                                            "--timeout=1m",
                                            "--low-level-retries=4"};
    for (const auto& [name, value] : variables) entries.push_back(std::string(name).append("=").append(value));
    const std::vector<char*> arguments = pointersTo(words), environment = pointersTo(entries);
    const pid_t pid = fork();
    if (pid != 0) return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpriority(PRIO_PROCESS, 0, kBelowTraining);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    execve(arguments[0], arguments.data(), environment.data());
    writeAll(STDERR_FILENO, "it cannot be started\n");
    _exit(1);
  }

  // The kernel ends the child with the thread that has forked it, so that is this one.
  [[noreturn]] void run() {
    constexpr std::size_t kMostKept = 1024;
    static const RE2 kServing(R"(Serving remote control on (http://[\d.]+:\d+)/)");
    for (;; std::this_thread::sleep_for(kCheckInterval)) {
      Pipe output;
      const pid_t pid = spawn(output.writeEnd.get());
      output.writeEnd.close();
      std::string words;
      std::array<char, kMostKept> block{};
      for (ssize_t length = 0; (length = read(output.readEnd.get(), block.data(), block.size())) > 0;) {
        words = std::string(lastBytes(words, kMostKept)).append(block.data(), length);
        const std::lock_guard lock(mutex_);
        if (std::string url; !url_ && RE2::PartialMatch(words, kServing, &url)) url_ = net::parseUrl(url);
        changed_.notify_all();
      }
      if (pid > 0) waitpid(pid, nullptr, 0);
      const std::lock_guard lock(mutex_);
      lastWords_ = url_ || words.empty() ? "it was killed, perhaps for want of memory" : std::string(trim(words));
      url_.reset();
      changed_.notify_all();
    }
  }

  const std::string password_ = newPassword();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<net::Url> url_;
  std::string lastWords_;
};

}  // namespace

bool installBeside(const std::filesystem::path& program) {
  namespace fs = std::filesystem;
  try {
    const fs::path folder = program.parent_path();
    fs::copy_file(ownFolder() / "rclone", folder / "rclone", fs::copy_options::overwrite_existing);
    fs::create_directory(folder / kCertificatesFolder);
    fs::copy_file(kCertificatesInImage, folder / kCertificatesFolder / "all.crt", fs::copy_options::overwrite_existing);
    return true;
  } catch (const fs::filesystem_error& error) {
    std::fprintf(stderr, "trainingjob-supervisor: %s\n", error.what());
    return false;
  }
}

std::map<std::string, std::string> variablesFrom(std::map<std::string, std::string> given) {
  // The user's own settings of rclone win.
  const auto pass = [&](const char* to, std::initializer_list<const char*> names) {
    for (const char* name : names) {
      if (given.contains(name) && !given.at(name).empty()) given.emplace(to, given.at(name));
    }
    return given.contains(to);
  };
  std::erase_if(given, [](const auto& entry) { return entry.first.starts_with("RCLONE_RC"); });
  const bool hasEndpoint = pass("RCLONE_S3_ENDPOINT", {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  pass("RCLONE_S3_REGION", {"AWS_REGION", "AWS_DEFAULT_REGION"});
  // AWS's library cannot add this to rclone's HTTP client, and would refuse to work.
  pass("RCLONE_CA_CERT", {"AWS_CA_BUNDLE"});
  given.erase("AWS_CA_BUNDLE");
  pass("RCLONE_AZUREBLOB_ACCOUNT", {"AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME"});
  const bool hasKey = pass("RCLONE_AZUREBLOB_KEY", {"AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY"});
  const bool hasString = pass("RCLONE_AZUREBLOB_CONNECTION_STRING", {"AZURE_STORAGE_CONNECTION_STRING"});
  // rclone would otherwise make a bucket whose name was mistyped.
  given.insert({{"RCLONE_S3_PROVIDER", hasEndpoint ? "Other" : "AWS"},
                {"RCLONE_S3_ENV_AUTH", "true"},
                {"RCLONE_S3_NO_CHECK_BUCKET", "true"},
                {"RCLONE_GCS_ENV_AUTH", "true"},
                {"RCLONE_GCS_NO_CHECK_BUCKET", "true"},
                {"RCLONE_GCS_BUCKET_POLICY_ONLY", "true"},
                {"RCLONE_AZUREBLOB_ENV_AUTH", hasKey || hasString ? "false" : "true"},
                {"RCLONE_AZUREBLOB_NO_CHECK_CONTAINER", "true"}});
  return given;
}

net::Response call(net::Request request, Duration limit) {
  static Server& server = *new Server;
  return server.send(std::move(request), limit);
}

}  // namespace trainingjob::rclone
