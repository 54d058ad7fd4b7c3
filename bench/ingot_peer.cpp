#include "peer.h"

#include <ingot/ingot.h>

#include <cmath>

namespace bench {
namespace {

class IngotPeer : public Peer {
public:
  IngotPeer(const std::string& device, ingot::CompileOptions options)
      : device_(device), stream_(device_), options_(std::move(options)) {}

  void compile(const Source& source) override {
    buffers_.clear();
    options_.defines = source.defines;
    auto library = ingot::Library::fromFile(device_, source.file, options_);
    kernel_ = library.kernel(library.kernelNames().at(0));
  }

  size_t upload(std::span<const std::byte> bytes) override {
    buffers_.push_back(ingot::Buffer::copyOf(device_, bytes, ingot::Storage::Private));
    return buffers_.size() - 1;
  }

  void launch(std::span<const size_t> buffers, std::span<const uint32_t> scalars, ingot::Size threadgroups,
              ingot::Size threadgroupSize) override {
    arguments_.clear();
    for (size_t buffer : buffers) {
      const bool isTexture = kernel_.info().arguments[arguments_.size()].isTextureOrSampler();
      arguments_.push_back(isTexture ? ingot::Argument(asTexture(buffers_[buffer])) : buffers_[buffer]);
    }
    for (const uint32_t& scalar : scalars)
      arguments_.push_back(ingot::Argument::bytes(&scalar, sizeof scalar));
    stream_.dispatch(kernel_, ingot::Grid::threadgroups(threadgroups, threadgroupSize), arguments_.data(),
                     arguments_.size());
  }

  void wait() override { stream_.wait(); }

  void download(size_t buffer, std::span<std::byte> bytes) override {
    wait();
    buffers_[buffer].read(bytes.data(), bytes.size());
  }

private:
  const ingot::Texture& asTexture(const ingot::Buffer& pixels) {
    const auto side = static_cast<uint64_t>(std::sqrt(pixels.size() / sizeof(float)));
    if (!texture_ || texture_.buffer().address() != pixels.address())
      texture_ = {pixels, {ingot::PixelFormat::R32Float, {side, side}}};
    return texture_;
  }

  ingot::Device device_;
  ingot::Stream stream_;
  ingot::CompileOptions options_;
  ingot::Kernel kernel_;
  std::vector<ingot::Buffer> buffers_;
  ingot::Texture texture_;
  std::vector<ingot::Argument> arguments_;
};

} // namespace

std::unique_ptr<Peer> makeIngotPeer(const std::string& device, const ingot::CompileOptions& options) {
  return std::make_unique<IngotPeer>(device, options);
}

} // namespace bench
