#pragma once

#include "devices/portable/generator.h"

#include <atomic>
#include <mutex>

namespace ingot::portable {

struct CompiledKernel;

/// A kernel is specialised for this many threadgroup sizes. Further ones share code that takes any size.
inline constexpr size_t maxSpecializedSizes = 8;

class Pipeline final : public runtime::Pipeline {
public:
  Pipeline(runtime::Device& device, const CodeGenerator& generator,
           std::shared_ptr<const CompiledKernel> kernel);
  ~Pipeline() override;

  static Pipeline& of(const runtime::Launch& launch) { return static_cast<Pipeline&>(**launch.pipeline); }

  /// The code for a launch, which lives as long as this pipeline. Only the first call for a Variant locks or
  /// allocates.
  Executable& executable(const runtime::Launch& launch);
  /// The same, where the device knows better which axes have a smaller last threadgroup, or has established
  /// Variant::facts. New code relies only on the facts of all launches so far, so that variants stay few.
  Executable& executable(const runtime::Launch& launch, std::array<bool, 3> ragged, uint64_t facts = 0);

  const CompileOptions& options() const;

  void prepare(Size threadgroup) override;
  std::string list(Listing listing, Size threadgroup) override;

private:
  struct Node;

  Variant usualVariant(Size threadgroup) const;
  bool canSpecialize(const std::array<uint32_t, 3>& threadgroup) const;
  Executable& add(const Variant& variant);

  const CodeGenerator& generator_;
  std::shared_ptr<const CompiledKernel> kernel_;
  /// A list that only grows, so that readers need no lock.
  std::atomic<Node*> newest_ = nullptr;
  std::mutex adding_;
};

} // namespace ingot::portable
