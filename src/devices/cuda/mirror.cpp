#include "devices/cuda/mirror.h"

#include "core/arithmetic.h"

#include <cstring>

namespace ingot::cuda {
namespace {

Span widened(const Span& span) {
  return {span.begin / mergeAlignment * mergeAlignment, roundUp(span.end, mergeAlignment)};
}

/// Stores to no byte of `destination` that is the same in `before` and `after`.
void applyChanges(std::span<std::byte> destination, const std::byte* before, const std::byte* after) {
  constexpr size_t block = 64;
  for (size_t start = 0; start < destination.size(); start += block) {
    const size_t end = std::min(start + block, destination.size());
    if (std::memcmp(before + start, after + start, end - start) == 0)
      continue;
    for (size_t i = start; i < end; ++i)
      if (before[i] != after[i])
        destination[i] = after[i];
  }
}

} // namespace

Mirror::Mirror(Mover& mover, std::byte* device, uint64_t size, Tracking tracking)
    : mover_(mover), device_(device), size_(size), pages_(size, tracking),
      mapped_(mover.map(pages_.data(), size)) {}

Mirror::Mirror(Mover& mover, std::byte* device, std::span<std::byte> callers)
    : Mirror(mover, device, roundUp(callers.size(), mergeAlignment), Tracking::Off) {
  callers_ = callers;
  upload({0, size_});
}

std::span<std::byte> Mirror::callersIn(const Span& span) const {
  if (span.begin >= callers_.size())
    return {};
  return callers_.subspan(span.begin, std::min<uint64_t>(span.end, callers_.size()) - span.begin);
}

void Mirror::restart(bool deviceMayWrite) {
  usesTwin_ = false;
  if (deviceMayWrite)
    expectDeviceWrites();
  mover_.copy(mapped_.get(), usesTwin_ ? twin_.get() : device_, size_);
  mover_.finish();
}

void Mirror::expectDeviceWrites() {
  if (usesTwin_)
    return;
  if (!twin_)
    twin_ = mover_.allocate(size_);
  mover_.copy(twin_.get(), device_, size_);
  mover_.finish();
  usesTwin_ = true;
}

void Mirror::upload(Span span) {
  span = widened(span);
  std::ranges::copy(callersIn(span), pages_.data() + span.begin);
  const std::vector<Span> written = pages_.takeWritten(span);
  for (const Span& part : written) {
    if (usesTwin_)
      mover_.merge(device_ + part.begin, mapped_.get() + part.begin, twin_.get() + part.begin, part.size(),
                   1);
    else
      mover_.copy(device_ + part.begin, mapped_.get() + part.begin, part.size());
  }
  if (!written.empty())
    mover_.finish();
}

void Mirror::download(Span span, uint32_t unit) {
  if (!usesTwin_)
    return;
  span = widened(span);
  const std::span<std::byte> callers = callersIn(span);
  const std::byte* pages = pages_.data() + span.begin;
  const std::vector<std::byte> before(pages, pages + callers.size());
  mover_.merge(mapped_.get() + span.begin, device_ + span.begin, twin_.get() + span.begin, span.size(), unit);
  mover_.finish();
  applyChanges(callers, before.data(), pages);
}

void Mirror::write(uint64_t offset, std::span<const std::byte> bytes) {
  std::memmove(pages_.data() + offset, bytes.data(), bytes.size());
  if (!callers_.empty())
    std::memcpy(callers_.data() + offset, pages_.data() + offset, bytes.size());
  mover_.copy(device_ + offset, mapped_.get() + offset, bytes.size());
  if (usesTwin_)
    mover_.copy(twin_.get() + offset, mapped_.get() + offset, bytes.size());
  mover_.finish();
}

} // namespace ingot::cuda
