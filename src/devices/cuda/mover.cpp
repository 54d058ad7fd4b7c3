#include "devices/cuda/mover.h"

#include "core/arithmetic.h"

namespace ingot::cuda {
namespace {

constexpr const char* mergePtx =
#include "merge.ptx.inc"
    ;

constexpr unsigned mergeBlockSize = 256;

class DriverMover final : public Mover {
public:
  explicit DriverMover(Context& context) : context_(context) {}

  std::shared_ptr<std::byte> allocate(uint64_t size) override {
    const Context::Scope scope(context_);
    return context_.allocate(size);
  }

  std::shared_ptr<std::byte> map(std::byte* host, uint64_t size) override {
    const Context::Scope scope(context_);
    driver().registerHost(host, size, portableAndMapped);
    std::shared_ptr<std::byte> registration = context_.own(host, driver().unregisterHost);
    std::byte* mapped = nullptr;
    driver().mappedAddress(&mapped, host, 0);
    return {std::move(registration), mapped};
  }

  void copy(std::byte* destination, const std::byte* source, uint64_t size) override {
    const Context::Scope scope(context_);
    driver().copy(destination, source, size, context_.serviceStream());
  }

  void merge(std::byte* destination, const std::byte* source, std::byte* twin, uint64_t size,
             uint32_t unit) override {
    const Context::Scope scope(context_);
    std::call_once(loaded_, [&] {
      CUmodule module = nullptr;
      driver().loadModule(&module, mergePtx);
      driver().moduleFunction(&merge_, module, "merge");
    });
    void* parameters[] = {&destination, &source, &twin, &size, &unit};
    driver().launch(merge_, divideRoundingUp(size / mergeAlignment, mergeBlockSize), 1, 1, mergeBlockSize, 1,
                    1, 0, context_.serviceStream(), parameters, nullptr);
  }

  void finish() override {
    const Context::Scope scope(context_);
    driver().synchronizeStream(context_.serviceStream());
  }

private:
  Context& context_;
  std::once_flag loaded_;
  CUfunction merge_ = nullptr;
};

} // namespace

std::unique_ptr<Mover> makeMover(Context& context) {
  return std::make_unique<DriverMover>(context);
}

} // namespace ingot::cuda
