#pragma once

#include <string_view>
#include <utility>

namespace trainingjob {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  void close() { *this = Descriptor(); }

 private:
  int number_;
};

bool writeAll(int descriptor, std::string_view bytes);

}  // namespace trainingjob
