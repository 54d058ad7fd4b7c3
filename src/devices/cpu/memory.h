#pragma once

#include "runtime/device.h"

namespace ingot::cpu {

/// Null if there is no room.
std::unique_ptr<runtime::Memory> allocateMemory(runtime::Device& device, uint64_t size, Storage storage);
std::unique_ptr<runtime::Memory> wrapMemory(runtime::Device& device, void* data, uint64_t size);

/// As memcpy and memset, on all cores if that pays.
void copyBytes(std::byte* destination, const std::byte* source, uint64_t size);
void fillBytes(std::byte* destination, uint8_t value, uint64_t size);

} // namespace ingot::cpu
