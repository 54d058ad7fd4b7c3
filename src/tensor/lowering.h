#pragma once

#include "tensor/node.h"
#include "tensor/plan.h"

namespace ingot::tensor {

/// `inputs` has a feed of the right type for each of the program's inputs. Without `results`, they will be
/// contiguous.
std::shared_ptr<const Plan> lower(const Program& program, const Device& device,
                                  std::span<const Feed* const> inputs, const std::vector<Tensor>* results);

} // namespace ingot::tensor
