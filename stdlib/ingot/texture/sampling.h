// Filtering. The sampler's state is a constant by the time code is generated, so the loops over levels and
// corners below have a known length, and all but one branch of each choice folds away.
#pragma once

#include "ingot/texture/sampler.h"
#include "ingot/texture/texels.h"

namespace __ingot {

// The face of a cube that a direction points at, and where on it, from 0 to 1.
struct cube_position {
  explicit cube_position(float3 d) {
    float3 length = metal::abs(d);
    bool is_z = length.z >= length.x && length.z >= length.y, is_y = !is_z && length.y >= length.x;
    float major = is_z ? d.z : is_y ? d.y : d.x, sign = major < 0 ? -1.0f : 1.0f;
    face = (is_z ? 4 : is_y ? 2 : 0) + (major < 0);
    at = (is_z   ? float2(sign * d.x, -d.y)
          : is_y ? float2(d.x, sign * d.z)
                 : float2(-sign * d.z, -d.y)) *
             (0.5f / (sign * major)) +
         0.5f;
  }

  static float3 direction(uint face, float2 at) {
    float sign = face % 2 ? -1.0f : 1.0f, s = 2 * at.x - 1, t = 2 * at.y - 1;
    return face >= 4   ? float3(sign * s, -t, sign)
           : face >= 2 ? float3(s, sign, sign * t)
                       : float3(sign, -t, -sign * s);
  }

  uint face;
  float2 at;
};

// One look-up in a texture of `Axes` dimensions, whose texels are read as `T`: float, int or uint.
template <class T, int Axes, bool IsCube>
struct texture_lookup {
  using color = vec<T, 4>;

  color sample(float lod) const {
    lod = metal::clamp(lod, state.lod_min * 0x1p-8f, state.lod_max * 0x1p-8f);
    bool is_linear =
        __is_same(T, float) && state.get(lod > 0 ? sampler_field::min_filter : sampler_field::mag_filter);
    auto mode = metal::mip_filter(state.get(sampler_field::mip_filter));
    lod = metal::min(lod, float(texture.levels - 1));
    bool blends_levels = __is_same(T, float) && mode == metal::mip_filter::linear;
    uint first = mode == metal::mip_filter::none ? 0 : uint(blends_levels ? lod : metal::ceil(lod - 0.5f));

    color result = nothing();
#pragma unroll
    for (uint next = 0; next <= uint(blends_levels); ++next) {
      float weight = !blends_levels ? 1 : next ? lod - first : 1 - (lod - first);
      texture_level level(texture,
                          mode == metal::mip_filter::none ? 0 : metal::min(first + next, texture.levels - 1));
      result = filter(result, level, is_linear, weight);
    }
    return result;
  }

  // The four texels of a linear filter, anticlockwise from the lower left.
  color gather(int component) const {
    texture_level level(texture, 0);
    int3 corner = int3(metal::floor(position(level) - 0.5f));
    color result;
#pragma unroll
    for (int index = 0; index < 4; ++index)
      result[index] = fetch(level, corner + int3(index == 1 || index == 2, index < 2, 0))[component];
    return result;
  }

  texture_record texture;
  sampler_record state;
  float3 at;
  uint layer;
  int3 offset;
  bool compares = false;
  float reference = 0;

private:
  metal::reduction reduction() const { return metal::reduction(state.get(sampler_field::reduction)); }

  color nothing() const {
    return color(T(reduction() == metal::reduction::minimum   ? INFINITY
                   : reduction() == metal::reduction::maximum ? -INFINITY
                                                              : -0.0f));
  }

  float3 position(texture_level level) const {
    return state.get(sampler_field::coord) ? at : at * float3(level.size);
  }

  color filter(color result, texture_level level, bool is_linear, float level_weight) const {
    float3 exact = position(level) - (is_linear ? 0.5f : 0.0f), whole = metal::floor(exact),
           part = exact - whole;
    if (!__is_same(T, float))
      return fetch(level, int3(whole));
#pragma unroll
    for (int corner = 0; corner < (is_linear ? 1 << Axes : 1); ++corner) {
      float weight = level_weight;
      if (is_linear)
        weight *= (corner & 1 ? part.x : 1 - part.x) *
                  (Axes < 2     ? 1
                   : corner & 2 ? part.y
                                : 1 - part.y) *
                  (Axes < 3     ? 1
                   : corner & 4 ? part.z
                                : 1 - part.z);
      color texel = fetch(level, int3(whole) + int3(corner & 1, corner >> 1 & 1, corner >> 2));
      // A texel without weight must not bring in its infinity or NaN.
      result = weight == 0                                ? result
               : reduction() == metal::reduction::minimum ? metal::min(result, texel)
               : reduction() == metal::reduction::maximum ? metal::max(result, texel)
                                                          : result + texel * T(weight);
    }
    return result;
  }

  uint wrap(int index, int size, sampler_field axis, thread bool& is_inside) const {
    switch (metal::address(state.get(axis))) {
    case metal::address::clamp_to_edge:
      return metal::clamp(index, 0, size - 1);
    case metal::address::repeat:
      return index < 0 ? size - 1 - ~index % size : index % size;
    case metal::address::mirrored_repeat:
      index = uint(index < 0 ? ~index : index) % uint(2 * size);
      return index < size ? index : 2 * size - 1 - index;
    default:
      is_inside &= uint(index) < uint(size);
      return index;
    }
  }

  // A texel beyond a face's edge is the nearest one of the neighbouring face.
  uint3 wrap_cube(int2 index, int size) const {
    if (uint(index.x) < uint(size) && uint(index.y) < uint(size))
      return uint3(uint2(index), layer);
    float2 edge = metal::clamp((float2(index) + 0.5f) / float(size), -0x1p-20f, 1 + 0x1p-20f);
    cube_position neighbour(cube_position::direction(layer % 6, edge));
    return uint3(uint2(metal::clamp(int2(neighbour.at * float(size)), 0, size - 1)),
                 layer - layer % 6 + neighbour.face);
  }

  color fetch(texture_level level, int3 index) const {
    index += offset;
    bool is_inside = true;
    uint3 texel =
        IsCube ? wrap_cube(index.xy, level.size.x)
               : uint3(wrap(index.x, level.size.x, sampler_field::s_address, is_inside),
                       Axes < 2 ? 0 : wrap(index.y, level.size.y, sampler_field::t_address, is_inside),
                       Axes < 3 ? layer : wrap(index.z, level.size.z, sampler_field::r_address, is_inside));
    color value = read_texel<T>(level, texel, is_inside);
    auto border = metal::border_color(state.get(sampler_field::border_color));
    if (!is_inside && border != metal::border_color::transparent_black)
      value = color(vec<T, 3>(T(border == metal::border_color::opaque_white)), T(1));
    return compares ? color(T(passes(value.x))) : value;
  }

  bool passes(float depth) const {
    switch (metal::compare_func(state.get(sampler_field::compare_func))) {
    case metal::compare_func::less:
      return reference < depth;
    case metal::compare_func::less_equal:
      return reference <= depth;
    case metal::compare_func::greater:
      return reference > depth;
    case metal::compare_func::greater_equal:
      return reference >= depth;
    case metal::compare_func::equal:
      return reference == depth;
    case metal::compare_func::not_equal:
      return reference != depth;
    case metal::compare_func::always:
      return true;
    default:
      return false;
    }
  }
};

} // namespace __ingot
