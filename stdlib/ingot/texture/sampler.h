#pragma once

#include "ingot/texture/records.h"

namespace metal {

#define __INGOT_ADDRESS_MODES {clamp_to_edge, clamp_to_zero, clamp_to_border, repeat, mirrored_repeat}
enum class address __INGOT_ADDRESS_MODES;
enum class s_address __INGOT_ADDRESS_MODES;
enum class t_address __INGOT_ADDRESS_MODES;
enum class r_address __INGOT_ADDRESS_MODES;
#undef __INGOT_ADDRESS_MODES
enum class coord { normalized, pixel };
enum class filter { nearest, linear };
enum class mag_filter { nearest, linear };
enum class min_filter { nearest, linear };
enum class mip_filter { none, nearest, linear };
enum class border_color { transparent_black, opaque_black, opaque_white };
enum class compare_func { never, less, less_equal, greater, greater_equal, equal, not_equal, always };
enum class reduction { weighted_average, minimum, maximum };

struct lod_clamp {
  constexpr lod_clamp(float min, float max) : min(min), max(max) {}
  float min, max;
};

// An upper limit: filtering here is always isotropic.
struct max_anisotropy {
  constexpr max_anisotropy(int value) : value(value) {}
  int value;
};

struct [[ingot_sampler]] sampler {
  constexpr sampler() = default;
  template <class First, class... Rest, __ingot::if_<!__is_same(First, sampler)> = 0>
  constexpr explicit sampler(First first, Rest... rest) {
    __set(first);
    (__set(rest), ...);
  }

  __ingot::sampler_record __record;

private:
#define __INGOT_FIELD(name)                                                                                  \
  constexpr void __set(name value) { __record.set(__ingot::sampler_field::name, uint(value)); }
  __INGOT_FIELD(coord)
  __INGOT_FIELD(s_address)
  __INGOT_FIELD(t_address)
  __INGOT_FIELD(r_address)
  __INGOT_FIELD(mag_filter)
  __INGOT_FIELD(min_filter)
  __INGOT_FIELD(mip_filter)
  __INGOT_FIELD(border_color)
  __INGOT_FIELD(compare_func)
  __INGOT_FIELD(reduction)
#undef __INGOT_FIELD
  constexpr void __set(address mode) {
    __set(s_address(mode)), __set(t_address(mode)), __set(r_address(mode));
  }
  constexpr void __set(filter mode) { __set(mag_filter(mode)), __set(min_filter(mode)); }
  constexpr void __set(lod_clamp range) {
    __record.lod_min = __record.fixed_lod(range.min);
    __record.lod_max = __record.fixed_lod(range.max);
  }
  constexpr void __set(max_anisotropy) {}
};

} // namespace metal
