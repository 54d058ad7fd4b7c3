#pragma once

#include "devices/portable/archive.h"
#include "runtime/disk_cache.h"
#include "runtime/trace.h"

namespace ingot::portable {

template <typename... Values>
runtime::Digest keyOf(const Values&... values) {
  return runtime::digestOf(serialize(values...));
}

/// One stage of compilation: its entry in the disk cache if `isValid` accepts that, otherwise what `compute`
/// gives, which then becomes the entry. `stage` and `subject` name it in the trace.
template <typename T>
T cached(const runtime::Digest& key, std::string_view stage, std::string_view subject,
         const std::function<T()>& compute, const std::function<bool(const T&)>& isValid = {}) {
  namespace trace = runtime::trace;
  {
    trace::Scope hit(trace::Category::Cache, stage, subject);
    if (const std::optional<std::string> bytes = runtime::disk_cache::load(key))
      if (std::optional<T> value = deserialize<T>(*bytes); value && (!isValid || isValid(*value)))
        return std::move(*value);
    hit.discard();
  }
  const trace::Scope miss(trace::Category::Compile, stage, subject);
  T value = compute();
  runtime::disk_cache::store(key, serialize(value));
  return value;
}

} // namespace ingot::portable
