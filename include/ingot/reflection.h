#pragma once

#include <ingot/size.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ingot {

enum class ScalarType { Bool, Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, BFloat, Float };

struct Member;

/// An MSL type with Apple's layout.
struct TypeInfo {
  enum class Kind { Void, Scalar, Vector, Matrix, Array, Struct, Pointer, Texture, Sampler };

  Kind kind = Kind::Void;
  /// As MSL spells it, such as "packed_float3".
  std::string name;
  uint64_t size = 0;
  uint32_t alignment = 1;
  /// Of a scalar, vector or matrix. An atomic or an enum is described as the scalar it holds.
  ScalarType scalar = ScalarType::UChar;
  /// Components of a vector, columns of a matrix, or elements of an array.
  uint64_t count = 1;
  /// The fields of a struct; for an array or matrix, one unnamed member that describes an element or column.
  std::vector<Member> members;

  /// Whether the type of a pointer or texture lets a kernel write through it.
  bool allowsWriting() const {
    return kind == Kind::Pointer ? name.rfind("constant ", 0) != 0 && name.rfind("device const ", 0) != 0
                                 : name.find("write") != std::string::npos;
  }
  bool allowsReading() const {
    return kind == Kind::Pointer || !allowsWriting() || name.find("read_write") != std::string::npos;
  }
};

struct Member {
  std::string name;
  uint64_t offset = 0;
  TypeInfo type;
};

/// A kernel parameter that the host binds. Each kind has its own range of indices.
struct ArgumentInfo {
  /// A kernel that prints has a Log as its last argument, which Ingot binds itself.
  enum class Kind { Buffer, ThreadgroupMemory, Texture, Sampler, Log };

  std::string name;
  Kind kind = Kind::Buffer;
  unsigned index = 0;
  /// What the pointer or reference refers to.
  TypeInfo type;
  /// Declared as a reference, so that a binding must hold at least `type.size` bytes.
  bool isReference = false;
  /// In the `constant` address space rather than `device`.
  bool isConstant = false;
  /// What the code does, whatever its `const` says. An argument with neither may stay unbound.
  bool isRead = true;
  bool isWritten = true;

  bool isTextureOrSampler() const { return kind == Kind::Texture || kind == Kind::Sampler; }
  /// As declared for a texture, and as observed for anything else.
  bool isInput() const { return kind == Kind::Texture ? type.allowsReading() : isRead; }
  bool isOutput() const { return kind == Kind::Texture ? type.allowsWriting() : isWritten; }
};

struct FunctionConstantInfo {
  std::string name;
  unsigned index = 0;
  TypeInfo type;
};

/// A kernel with its function constants applied.
struct KernelInfo {
  std::string name;
  /// In the order of declaration, without built-ins and those that a function constant turned off.
  std::vector<ArgumentInfo> arguments;
  uint32_t maxThreadsPerThreadgroup = ingot::maxThreadsPerThreadgroup;
  std::optional<Size> requiredThreadsPerThreadgroup;
  uint32_t staticThreadgroupMemory = 0;
  /// False if the kernel cannot tell how its grid is cut into threadgroups, so that a device may choose.
  bool observesThreadgroups = true;
  /// It follows addresses that it finds in memory, as in an argument buffer.
  bool followsAddresses = false;
};

} // namespace ingot
