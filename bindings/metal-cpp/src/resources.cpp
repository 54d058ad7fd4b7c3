#include "objects.h"

#include <algorithm>
#include <numeric>

using namespace ingot::mtl;

namespace ingot::mtl {
namespace {

uint64_t placeSize(uint64_t length) {
  return (length + Heap::alignment - 1) / Heap::alignment * Heap::alignment;
}

/// Kernels written for a Mac, where no allocation ends within a word, store whole words to shorter buffers.
uint64_t wholeWords(uint64_t length) {
  return std::max(length, (length + 3) / 4 * 4);
}

const Buffer& memoryOf(const MTL::Allocation* allocation) {
  if (const auto* buffer = dynamic_cast<const MTL::Buffer*>(allocation))
    return of(buffer).whole;
  if (const auto* texture = dynamic_cast<const MTL::Texture*>(allocation))
    return of(texture).texture.buffer();
  return of(static_cast<const MTL::Heap*>(allocation)).whole;
}

/// Only buffers are placed in heaps.
Implementation<MTL::Buffer>* asBuffer(const MTL::Resource* resource) {
  const auto* buffer = dynamic_cast<const MTL::Buffer*>(resource);
  return buffer ? &of(buffer) : nullptr;
}

MTL::Buffer* place(MTL::Heap* heap, uint64_t length, MTL::ResourceOptions options, uint64_t offset) {
  auto* buffer = new Implementation<MTL::Buffer>(heap->device(), options,
                                                 of(heap).heap.place(offset, wholeWords(length)), length);
  buffer->owner = NS::RetainPtr(heap);
  buffer->offset = offset;
  buffer->holdsItsPlace = true;
  of(heap).used += placeSize(length);
  return buffer;
}

} // namespace

Argument resourceArgument(const MTL::Allocation* allocation) {
  const auto* texture = dynamic_cast<const MTL::Texture*>(allocation);
  return (texture ? Argument(of(texture).texture) : Argument(memoryOf(allocation))).asResource();
}

Implementation<MTL::Heap>::Implementation(MTL::Device* device, const MTL::HeapDescriptor& descriptor)
    : Allocated(device, descriptor.resourceOptions()),
      heap(of(device).device, placeSize(descriptor.size()), storageOf(descriptor.resourceOptions())),
      whole(heap.place(0, heap.size())), kind(descriptor.type()), gaps{{0, heap.size()}} {}

void Implementation<MTL::Heap>::giveBack(uint64_t offset, uint64_t size) {
  const std::scoped_lock lock(mutex);
  used -= size;
  if (kind != MTL::HeapTypeAutomatic)
    return;
  if (const auto above = gaps.extract(offset + size))
    size += above.mapped();
  const auto gap = gaps.emplace(offset, size).first;
  if (gap != gaps.begin() && std::prev(gap)->first + std::prev(gap)->second == offset) {
    std::prev(gap)->second += size;
    gaps.erase(gap);
  }
}

} // namespace ingot::mtl

namespace MTL {

NS::UInteger Allocation::allocatedSize() const {
  return isNil(this) ? 0 : memoryOf(this).size();
}

Heap* Resource::heap() const {
  return asBuffer(this) ? asBuffer(this)->owner.get() : nullptr;
}
NS::UInteger Resource::heapOffset() const {
  return asBuffer(this) ? asBuffer(this)->offset : 0;
}
bool Resource::isAliasable() const {
  return heap() && (heap()->type() == HeapTypePlacement || !asBuffer(this)->holdsItsPlace);
}

void Resource::makeAliasable() {
  if (auto* buffer = asBuffer(this); buffer && std::exchange(buffer->holdsItsPlace, false))
    of(buffer->owner.get()).giveBack(buffer->offset, placeSize(buffer->length()));
}

NS::UInteger Buffer::length() const {
  return isNil(this) ? 0 : of(this).buffer.size();
}
GPUAddress Buffer::gpuAddress() const {
  return isNil(this) ? 0 : of(this).buffer.address();
}

void* Buffer::contents() {
  return isNil(this) || storageMode() == StorageModePrivate
             ? nullptr
             : attempt(nullptr, [&] { return of(this).buffer.data(); });
}

Buffer* Device::newBuffer(NS::UInteger length, ResourceOptions options) {
  return attempt(nullptr, [&] {
    return new Implementation<Buffer>(this, options,
                                      {of(this).device, wholeWords(length), storageOf(options)}, length);
  });
}

Buffer* Device::newBuffer(const void* bytes, NS::UInteger length, ResourceOptions options) {
  return attempt(nullptr, [&] {
    const ingot::Buffer whole(of(this).device, wholeWords(length), storageOf(options));
    whole.write(bytes, length);
    return new Implementation<Buffer>(this, options, whole, length);
  });
}

Buffer* Device::newBuffer(const void* bytes, NS::UInteger length, ResourceOptions options,
                          const std::function<void(void*, NS::UInteger)>& deallocator) {
  return attempt(nullptr, [&] {
    void* memory = const_cast<void*>(bytes);
    std::shared_ptr<void> owner;
    if (deallocator)
      owner.reset(memory, [=](void* pointer) { deallocator(pointer, length); });
    return new Implementation<Buffer>(this, options,
                                      ingot::Buffer::wrap(of(this).device, memory, length, owner), length);
  });
}

Heap* Device::newHeap(const HeapDescriptor* descriptor) {
  return attempt(nullptr, [&] { return new Implementation<Heap>(this, *descriptor); });
}

SizeAndAlign Device::heapBufferSizeAndAlign(NS::UInteger length, ResourceOptions) {
  return {placeSize(length), ingot::Heap::alignment};
}

HeapType Heap::type() const {
  return of(this).kind;
}

NS::UInteger Heap::usedSize() const {
  const std::scoped_lock lock(of(this).mutex);
  return of(this).used;
}

NS::UInteger Heap::maxAvailableSize(NS::UInteger) {
  const std::scoped_lock lock(of(this).mutex);
  return std::accumulate(of(this).gaps.begin(), of(this).gaps.end(), uint64_t{0},
                         [](uint64_t most, const auto& gap) { return std::max(most, gap.second); });
}

Buffer* Heap::newBuffer(NS::UInteger length, ResourceOptions options) {
  return attempt(nullptr, [&]() -> Buffer* {
    if (type() != HeapTypeAutomatic)
      throw ingot::ArgumentError("Heap::newBuffer: a placement heap needs an offset");
    const std::scoped_lock lock(of(this).mutex);
    auto& gaps = of(this).gaps;
    const auto gap =
        std::ranges::find_if(gaps, [&](const auto& candidate) { return candidate.second >= length; });
    if (gap == gaps.end() || length == 0)
      return nullptr;
    const auto [offset, room] = *gap;
    gaps.erase(gap);
    if (room > placeSize(length))
      gaps.emplace(offset + placeSize(length), room - placeSize(length));
    return place(this, length, options, offset);
  });
}

Buffer* Heap::newBuffer(NS::UInteger length, ResourceOptions options, NS::UInteger offset) {
  return attempt(nullptr, [&] {
    if (type() != HeapTypePlacement)
      throw ingot::ArgumentError("Heap::newBuffer: an automatic heap takes no offset");
    const std::scoped_lock lock(of(this).mutex);
    return place(this, length, options, offset);
  });
}

ResidencySet* Device::newResidencySet(const ResidencySetDescriptor* descriptor, NS::Error** error) {
  return attempt(error, [&] {
    auto* set = new Implementation<ResidencySet>(this);
    set->setLabel(descriptor->label());
    return set;
  });
}

void ResidencySet::addAllocation(const Allocation* allocation) {
  addAllocations(&allocation, 1);
}

void ResidencySet::addAllocations(const Allocation* const allocations[], NS::UInteger count) {
  const std::scoped_lock lock(of(this).mutex);
  for (NS::UInteger index = 0; index < count; ++index)
    of(this).allocations[allocations[index]] = retained(allocations[index]);
}

void ResidencySet::removeAllocation(const Allocation* allocation) {
  const std::scoped_lock lock(of(this).mutex);
  of(this).allocations.erase(allocation);
}

void ResidencySet::removeAllAllocations() {
  const std::scoped_lock lock(of(this).mutex);
  of(this).allocations.clear();
}

bool ResidencySet::containsAllocation(const Allocation* allocation) {
  const std::scoped_lock lock(of(this).mutex);
  return of(this).allocations.contains(allocation);
}

NS::UInteger ResidencySet::allocationCount() const {
  const std::scoped_lock lock(of(this).mutex);
  return of(this).allocations.size();
}

uint64_t ResidencySet::allocatedSize() const {
  const std::scoped_lock lock(of(this).mutex);
  return std::accumulate(of(this).allocations.begin(), of(this).allocations.end(), uint64_t{0},
                         [](uint64_t sum, const auto& entry) { return sum + entry.first->allocatedSize(); });
}

} // namespace MTL
