/* A program in plain C, as one is written for a Mac. It finds its kernels in default.metallib. */
#include <metal_compute.h>

#include <stdio.h>

int main(int argc, char** argv) {
  initKernels("add", "scale", NULL);

  float* memory;
  metalCheck(metalMalloc((void**)&memory, 12 * sizeof(float)));
  float *a = memory, *b = memory + 4, *c = memory + 8;
  for (int i = 0; i < 4; ++i) {
    a[i] = (float)i + 1;
    b[i] = 10;
  }

  const float factor = 0.5f;
  launchKernel(argc > 1 ? argv[1] : "add", 4, 32, 0, 3, Buffer, b, Buffer, a, Buffer, b);
  metalCheck(metalSgemmBatched(false, true, 2, 2, 2, 2, a, b, c, 1, 1, 0));
  launchKernel("scale", 4, 32, 0, 2, Buffer, c, Scalar, &factor);
  metalCheck(metalCommitCommandsAndWait());
  printf("%g %g %g %g: %s\n", c[0], c[1], c[2], c[3], MetalErrorStrings[gLastError]);
  metalCheck(metalFree(c));
  return 0;
}
