#include "devices/portable/pipeline.h"

#include "devices/portable/cached.h"
#include "devices/portable/unit.h"
#include "runtime/geometry.h"

#include <algorithm>
#include <cstring>
#include <ranges>

namespace ingot::portable {
namespace {

using Shape = std::array<uint32_t, 3>;

constexpr Shape anySize{};
constexpr std::array<bool, 3> allRagged{true, true, true};

Shape shapeOf(Size size) {
  return {uint32_t(size.x), uint32_t(size.y), uint32_t(size.z)};
}

/// Variant::modes.
auto modesOf(const runtime::Launch& launch) {
  const std::vector<ArgumentInfo>& parameters = (*launch.pipeline)->info.arguments;
  return std::views::iota(size_t{0}, parameters.size()) |
         std::views::filter([&](size_t index) { return parameters[index].isTextureOrSampler(); }) |
         std::views::transform([&](size_t index) {
           uint32_t mode = 0;
           if (const void* bytes = launch.arguments[index].bytes)
             std::memcpy(&mode, bytes, sizeof mode);
           return mode;
         });
}

} // namespace

struct Pipeline::Node {
  std::unique_ptr<Executable> executable;
  Node* older;
};

Pipeline::Pipeline(runtime::Device& device, const CodeGenerator& generator,
                   std::shared_ptr<const CompiledKernel> kernel)
    : runtime::Pipeline(device, kernel->portable.info), generator_(generator), kernel_(std::move(kernel)) {}

Pipeline::~Pipeline() {
  for (Node* node = newest_; node;)
    delete std::exchange(node, node->older);
}

Executable& Pipeline::executable(const runtime::Launch& launch) {
  return executable(launch, runtime::raggedAxes(launch));
}

Executable& Pipeline::executable(const runtime::Launch& launch, std::array<bool, 3> ragged, uint64_t facts) {
  const auto find = [&](const Shape& shape, const std::array<bool, 3>& axes) -> Executable* {
    for (const Node* node = newest_.load(std::memory_order_acquire); node; node = node->older) {
      const Variant& variant = node->executable->variant;
      if (variant.threadgroup == shape && variant.ragged == axes && (variant.facts & ~facts) == 0 &&
          std::ranges::equal(variant.inlineSizes, launch.arguments, {}, {},
                             &runtime::BoundArgument::inlineSize) &&
          (variant.modes.empty() || std::ranges::equal(variant.modes, modesOf(launch))))
        return node->executable.get();
    }
    return nullptr;
  };

  Variant variant{shapeOf(launch.threadgroup), ragged};
  if (Executable* found = find(variant.threadgroup, ragged)) [[likely]]
    return *found;
  if (!canSpecialize(variant.threadgroup)) {
    if (Executable* found = find(anySize, allRagged))
      return *found;
    variant = {anySize, allRagged};
  }
  for (const runtime::BoundArgument& argument : launch.arguments)
    variant.inlineSizes.push_back(argument.inlineSize);
  std::ranges::copy(modesOf(launch), std::back_inserter(variant.modes));
  const Node* newest = newest_;
  variant.facts = newest ? facts & newest->executable->variant.facts : facts;
  return add(variant);
}

Variant Pipeline::usualVariant(Size threadgroup) const {
  return {.threadgroup = shapeOf(threadgroup),
          .inlineSizes = std::vector<uint32_t>(info.arguments.size()),
          .facts = generator_.usualFacts()};
}

bool Pipeline::canSpecialize(const Shape& threadgroup) const {
  std::array<Shape, maxSpecializedSizes> seen;
  auto end = seen.begin();
  for (const Node* node = newest_; node; node = node->older) {
    const Shape& shape = node->executable->variant.threadgroup;
    if (shape == threadgroup)
      return true;
    if (shape != anySize && end != seen.end() && std::find(seen.begin(), end, shape) == end)
      *end++ = shape;
  }
  return end != seen.end();
}

Executable& Pipeline::add(const Variant& variant) {
  const std::lock_guard lock(adding_);
  for (const Node* node = newest_; node; node = node->older)
    if (node->executable->variant == variant)
      return *node->executable;

  MachineCode code =
      cached<MachineCode>(keyOf(kernel_->key, generator_.target(), variant), "generate", info.name,
                          [&] { return generator_.compile(kernel_->portable, variant, options()); });
  std::unique_ptr<Executable> executable = generator_.load(code);
  executable->kernelName = info.name;
  executable->variant = variant;
  executable->layout = launchLayout(info, variant);
  executable->objectNames = std::move(code.objectNames);
  Executable& result = *executable;
  newest_ = new Node{std::move(executable), newest_};
  return result;
}

const CompileOptions& Pipeline::options() const {
  return *kernel_->options;
}

void Pipeline::prepare(Size threadgroup) {
  add(usualVariant(threadgroup));
}

std::string Pipeline::list(Listing listing, Size threadgroup) {
  return generator_.list(kernel_->portable, usualVariant(threadgroup), options(), listing);
}

} // namespace ingot::portable
