#include <ingot/interop.h>

#include <pthread.h>

#include <atomic>

namespace ingot {
namespace {

/// A list that only grows, so that the check before every launch takes no lock. It is never freed: at exit
/// the streams' owner and the driver may have gone already.
struct NativeStream {
  Device device;
  void* handle;
  Stream stream;
  const NativeStream* next;
};

std::atomic<const NativeStream*> nativeStreams = nullptr;

ScalarType withoutSign(ScalarType type) {
  switch (type) {
  case ScalarType::Char:
    return ScalarType::UChar;
  case ScalarType::Short:
    return ScalarType::UShort;
  case ScalarType::Int:
    return ScalarType::UInt;
  case ScalarType::Long:
    return ScalarType::ULong;
  default:
    return type;
  }
}

} // namespace

std::optional<ScalarType> elementScalar(const TypeInfo& type) {
  using enum TypeInfo::Kind;
  if (type.kind == Array)
    return elementScalar(type.members.front().type);
  if (type.kind == Scalar || type.kind == Vector || type.kind == Matrix)
    return type.scalar;
  return std::nullopt;
}

bool acceptsElements(const TypeInfo& declared, std::optional<ScalarType> elements) {
  std::optional<ScalarType> scalar = elementScalar(declared);
  if (!scalar || withoutSign(*scalar) == ScalarType::UChar)
    return true;
  return elements && withoutSign(*elements) == withoutSign(*scalar);
}

const Stream& sharedNativeStream(const Device& device, void* handle) {
  // A forked child cannot use its parent's GPU context.
  [[maybe_unused]] static int forkHandler = pthread_atfork(nullptr, nullptr, [] { nativeStreams = nullptr; });
  for (const NativeStream* entry = nativeStreams; entry; entry = entry->next)
    if (entry->handle == handle && entry->device == device)
      return entry->stream;
  // Two threads may each add the same handle, which does no harm.
  auto* entry = new NativeStream{device, handle, Stream::wrapNative(device, handle), nativeStreams};
  while (!nativeStreams.compare_exchange_weak(entry->next, entry)) {
  }
  return entry->stream;
}

void checkNativeStreams() {
  for (const NativeStream* entry = nativeStreams; entry; entry = entry->next)
    entry->stream.check();
}

void waitForNativeStreams() {
  for (const NativeStream* entry = nativeStreams; entry; entry = entry->next)
    entry->stream.wait();
}

} // namespace ingot
