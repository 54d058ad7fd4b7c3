// Numbers to and from the bytes of MSL's scalar types.
#pragma once

#include <ingot/export.h>
#include <ingot/options.h>
#include <ingot/reflection.h>

namespace ingot {

INGOT_API uint32_t sizeOf(ScalarType type);

/// The bits of `value` as `type`, in the low bytes. Nothing if it is out of the type's range, or is a real
/// number and the type an integer.
INGOT_API std::optional<uint64_t> encodeScalar(const ConstantScalar& value, ScalarType type);

INGOT_API ConstantScalar decodeScalar(const void* bytes, ScalarType type);

} // namespace ingot
