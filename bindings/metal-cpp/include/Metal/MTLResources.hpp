// Buffers, heaps and residency sets.
#pragma once

#include "MTLTypes.hpp"

#pragma GCC visibility push(default)
namespace MTL {

class Heap;
class Texture;
class TextureDescriptor;

enum StorageMode : NS::UInteger { StorageModeShared, StorageModeManaged, StorageModePrivate };
enum CPUCacheMode : NS::UInteger { CPUCacheModeDefaultCache, CPUCacheModeWriteCombined };
enum HazardTrackingMode : NS::UInteger {
  HazardTrackingModeDefault,
  HazardTrackingModeUntracked,
  HazardTrackingModeTracked,
};

using ResourceOptions = NS::UInteger;
enum : ResourceOptions {
  ResourceCPUCacheModeDefaultCache = 0,
  ResourceCPUCacheModeWriteCombined = 1,
  ResourceOptionCPUCacheModeDefault = 0,
  ResourceStorageModeShared = StorageModeShared << 4,
  ResourceStorageModeManaged = StorageModeManaged << 4,
  ResourceStorageModePrivate = StorageModePrivate << 4,
  ResourceHazardTrackingModeDefault = HazardTrackingModeDefault << 8,
  ResourceHazardTrackingModeUntracked = HazardTrackingModeUntracked << 8,
  ResourceHazardTrackingModeTracked = HazardTrackingModeTracked << 8,
};

/// The three modes that ResourceOptions packs. Only the storage mode has an effect: work is always in order.
class ResourceModes {
public:
  ResourceOptions resourceOptions() const { return options_; }
  CPUCacheMode cpuCacheMode() const { return CPUCacheMode(options_ & 15); }
  StorageMode storageMode() const { return StorageMode(options_ >> 4 & 15); }
  HazardTrackingMode hazardTrackingMode() const { return HazardTrackingMode(options_ >> 8 & 3); }

protected:
  ResourceOptions options_ = 0;
};

class ResourceModeSetters : public ResourceModes {
public:
  void setResourceOptions(ResourceOptions options) { options_ = options; }
  void setCpuCacheMode(CPUCacheMode mode) { set(0, mode); }
  void setStorageMode(StorageMode mode) { set(4, mode); }
  void setHazardTrackingMode(HazardTrackingMode mode) { set(8, mode); }

private:
  void set(unsigned shift, NS::UInteger mode) {
    options_ = (options_ & ~(ResourceOptions(15) << shift)) | mode << shift;
  }
};

class Allocation : public NS::Referencing<Allocation, DeviceObject>, public ResourceModes {
public:
  NS::UInteger allocatedSize() const;
};

class Resource : public NS::Referencing<Resource, Allocation> {
public:
  Heap* heap() const;
  NS::UInteger heapOffset() const;
  /// Lets an automatic heap give its place to another.
  void makeAliasable();
  bool isAliasable() const;
};

class Buffer : public NS::Referencing<Buffer, Resource> {
public:
  NS::UInteger length() const;
  /// Null for private storage.
  void* contents();
  GPUAddress gpuAddress() const;
  /// Changes are found without being told.
  void didModifyRange(NS::Range) {}
  Texture* newTexture(const TextureDescriptor* descriptor, NS::UInteger offset, NS::UInteger bytesPerRow);
};

enum HeapType : NS::Integer { HeapTypeAutomatic, HeapTypePlacement };

class HeapDescriptor : public NS::Allocating<HeapDescriptor>, public ResourceModeSetters {
public:
  HeapDescriptor() { setStorageMode(StorageModePrivate); }

  INGOT_MTL_VALUE(NS::UInteger, size, setSize, 0)
  INGOT_MTL_VALUE(HeapType, type, setType, HeapTypeAutomatic)
};

class Heap : public NS::Referencing<Heap, Allocation> {
public:
  HeapType type() const;
  NS::UInteger size() const { return allocatedSize(); }
  NS::UInteger usedSize() const;
  NS::UInteger maxAvailableSize(NS::UInteger alignment);

  /// Null if there is no room.
  Buffer* newBuffer(NS::UInteger length, ResourceOptions options);
  Buffer* newBuffer(NS::UInteger length, ResourceOptions options, NS::UInteger offset);
};

class ResidencySetDescriptor : public NS::Allocating<ResidencySetDescriptor> {
  INGOT_MTL_VALUE(NS::UInteger, initialCapacity, setInitialCapacity, 0)
  INGOT_MTL_OBJECT(NS::String, label, setLabel)
};

/// What kernels may reach by address. Memory is always resident.
class ResidencySet : public NS::Referencing<ResidencySet, DeviceObject> {
public:
  void addAllocation(const Allocation* allocation);
  void addAllocations(const Allocation* const allocations[], NS::UInteger count);
  void removeAllocation(const Allocation* allocation);
  void removeAllAllocations();
  bool containsAllocation(const Allocation* allocation);
  NS::UInteger allocationCount() const;
  uint64_t allocatedSize() const;

  void commit() {}
  void requestResidency() {}
  void endResidency() {}
};

} // namespace MTL
#pragma GCC visibility pop
