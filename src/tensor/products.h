// Matrix products and the operations on images, in terms of views, reductions and the device's product.
#pragma once

#include "tensor/fuser.h"
#include "tensor/node.h"

namespace ingot::tensor {

Lazy multiplyMatrices(Fuser& fuser, Lazy& left, Lazy& right, DType dtype);
Lazy convolve(Fuser& fuser, Lazy& image, Lazy& weights, const Node::Convolve& step, DType dtype);
Lazy pool(Fuser& fuser, Lazy& image, const Node::Pool& step, DType dtype);
Lazy upsample(Fuser& fuser, Lazy& image, const Node::Upsample& step);

} // namespace ingot::tensor
