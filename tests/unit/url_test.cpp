#include "net/url.h"

#include <gtest/gtest.h>

namespace trainingjob::kube {
namespace {

TEST(Url, IsTakenApart) {
  const net::Url url = *net::parseUrl("HTTPS://me:p%40s@[2001:db8::1]/a/b?c=d#e");
  EXPECT_EQ(url.authority(), "[2001:db8::1]");
  EXPECT_EQ(url.port + url.path + url.user + url.password, "443/a/b?c=dmep@s");
  for (const char* wrong : {"", "host", "ftp://host", "http://", "http://a b", "http://h/a\r\nX: y", "http://h:port"})
    EXPECT_FALSE(net::parseUrl(wrong)) << wrong;
}

TEST(Url, TakesTheProxyThatKubectlWould) {
  const struct {
    const char *server, *exceptions, *proxy;
  } cases[] = {
      {"https://api.example.com", "", "secure"},
      {"http://api.example.com", "", "plain"},
      {"https://localhost:6443", "", ""},
      {"https://127.0.0.2", "", ""},
      {"https://[::1]", "", ""},
      {"https://api.example.com", "*", ""},
      {"https://api.example.com", "other, EXAMPLE.com", ""},
      {"https://api.example.com", "ample.com", "secure"},
      {"https://example.com", ".example.com", "secure"},
      {"https://api.example.com", "*.example.com", ""},
      {"https://api.example.com", "example.com:6443", "secure"},
      {"https://api.example.com:6443", "example.com:6443", ""},
      {"https://192.0.2.130", "192.0.2.128/25", ""},
      {"https://192.0.2.127", "192.0.2.128/25,127", "secure"},
      {"https://[2001:db8::1]", "2001:db8::/32", ""},
      {"https://[2001:db8::1]", "[2001:db8:0::1]:443", ""},
  };
  for (const auto& [server, exceptions, proxy] : cases) {
    const net::ProxyVariables variables{"plain:3128", "socks5://secure", exceptions};
    EXPECT_EQ(net::proxyFor(*net::parseUrl(server), "", variables).value_or(net::Url{}).host, proxy)
        << server << " " << exceptions;
    EXPECT_EQ(net::proxyFor(*net::parseUrl(server), "http://own", variables)->host, "own");
  }
}

}  // namespace
}  // namespace trainingjob::kube
