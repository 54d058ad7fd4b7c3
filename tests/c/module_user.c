/* Only compiled: it sees the API through the module map alone, as Swift does. */
#pragma clang module import MetalCompute

MetalErrorCode addOne(float* values) {
  const MetalArgument argument = {Buffer, values, 0};
  return metalLaunchKernel("add_one", (MetalSize){1, 1, 1}, (MetalSize){1, 1, 1}, 0, &argument, 1);
}
