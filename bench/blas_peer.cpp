#include "peer.h"

#include <algorithm>
#include <vector>

namespace bench {
namespace {

class BlasPeer : public Peer {
public:
  void compile(const Source&) override { buffers_.clear(); }

  size_t upload(std::span<const std::byte> bytes) override {
    buffers_.emplace_back(bytes.begin(), bytes.end());
    return buffers_.size() - 1;
  }

  void launch(std::span<const size_t> buffers, std::span<const uint32_t> scalars, ingot::Size,
              ingot::Size) override {
    constexpr int rowMajor = 101, untransposed = 111;
    auto matrix = [&](size_t index) { return buffers_[buffers[index]].data(); };
    int n = int(scalars[0]);
    sgemm_(rowMajor, untransposed, untransposed, n, n, n, 1, matrix(1), n, matrix(2), n, 0, matrix(0), n);
  }

  void wait() override {}

  void download(size_t buffer, std::span<std::byte> bytes) override {
    std::ranges::copy(buffers_[buffer], bytes.begin());
  }

private:
  using Sgemm = void (*)(int, int, int, int, int, int, float, const void*, int, const void*, int, float,
                         void*, int);

  Sgemm sgemm_ = reinterpret_cast<Sgemm>(findSymbol("libopenblas.so.0", "cblas_sgemm"));
  std::vector<std::vector<std::byte>> buffers_;
};

} // namespace

std::unique_ptr<Peer> makeBlasPeer() {
  return std::make_unique<BlasPeer>();
}

} // namespace bench
