// What a linear sampler does with a square image of `n` pixels a side, clamped at its edges.
#define TEXEL(image, n, x, y) image[clamp((int)floor(y), 0, n - 1) * n + clamp((int)floor(x), 0, n - 1)]
#define BETWEEN(first, second, at) ((first) + ((at) - floor(at)) * ((second) - (first)))
#define BILINEAR(image, n, x, y)                                                                             \
  BETWEEN(BETWEEN(TEXEL(image, n, x, y), TEXEL(image, n, x + 1, y), x),                                      \
          BETWEEN(TEXEL(image, n, x, y + 1), TEXEL(image, n, x + 1, y + 1), x), y)
#define sampleImage(image, n, u, v) BILINEAR(image, (int)n, ((u) * n - 0.5f), ((v) * n - 0.5f))
