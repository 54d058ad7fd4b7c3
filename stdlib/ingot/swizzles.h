// `v.zyx` and `v.rg = w`, as properties. They are declared once, in a base that is no template, because a
// vector type would otherwise cost 700 members to instantiate.
#pragma once

#include "ingot/traits.h"

#define __INGOT_PROPERTY(name, color)                                                                        \
  __declspec(property(get = __get_##name, put = __set_##name)) int name, color;

#define __INGOT_GET(name, color, size, ...)                                                                  \
  __INGOT_PROPERTY(name, color)                                                                              \
  template <class V>                                                                                         \
  constexpr auto __get_##name(this const V& v) {                                                             \
    return vec<typename V::__element, size>(__VA_ARGS__);                                                    \
  }
#define __INGOT_GET4(name, color, ...)                                                                       \
  __INGOT_GET(name##x, color##r, 4, __VA_ARGS__, v.x)                                                        \
  __INGOT_GET(name##y, color##g, 4, __VA_ARGS__, v.y)                                                        \
  __INGOT_GET(name##z, color##b, 4, __VA_ARGS__, v.z)                                                        \
  __INGOT_GET(name##w, color##a, 4, __VA_ARGS__, v.w)                                                        \
  __INGOT_GET(name, color, 3, __VA_ARGS__)
#define __INGOT_GET3(name, color, ...)                                                                       \
  __INGOT_GET4(name##x, color##r, __VA_ARGS__, v.x)                                                          \
  __INGOT_GET4(name##y, color##g, __VA_ARGS__, v.y)                                                          \
  __INGOT_GET4(name##z, color##b, __VA_ARGS__, v.z)                                                          \
  __INGOT_GET4(name##w, color##a, __VA_ARGS__, v.w)                                                          \
  __INGOT_GET(name, color, 2, __VA_ARGS__)
#define __INGOT_GETTERS(name, color)                                                                         \
  __INGOT_GET3(name##x, color##r, v.name, v.x)                                                               \
  __INGOT_GET3(name##y, color##g, v.name, v.y)                                                               \
  __INGOT_GET3(name##z, color##b, v.name, v.z)                                                               \
  __INGOT_GET3(name##w, color##a, v.name, v.w)

// Only swizzles that repeat no component have a setter.
#define __INGOT_SET(name, size, ...)                                                                         \
  template <class V>                                                                                         \
  constexpr auto __set_##name(this V& v, vec<typename V::__element, size> value) {                           \
    return __VA_ARGS__, value;                                                                               \
  }
#define __INGOT_SET3(a, b, c, d)                                                                             \
  __INGOT_SET(a##b##c, 3, v.a = value.x, v.b = value.y, v.c = value.z)                                       \
  __INGOT_SET(a##b##c##d, 4, v.a = value.x, v.b = value.y, v.c = value.z, v.d = value.w)
#define __INGOT_SET2(a, b, c, d)                                                                             \
  __INGOT_SET(a##b, 2, v.a = value.x, v.b = value.y) __INGOT_SET3(a, b, c, d) __INGOT_SET3(a, b, d, c)
#define __INGOT_SETTERS(a, b, c, d) __INGOT_SET2(a, b, c, d) __INGOT_SET2(a, c, b, d) __INGOT_SET2(a, d, b, c)

#define __INGOT_COLOR(name, color)                                                                           \
  __declspec(property(get = __get_##name, put = __set_##name)) int color;                                    \
  template <class V>                                                                                         \
  constexpr auto __get_##name(this const V& v) {                                                             \
    return v.name;                                                                                           \
  }                                                                                                          \
  template <class V>                                                                                         \
  constexpr auto __set_##name(this V& v, typename V::__element value) {                                      \
    return v.name = value;                                                                                   \
  }

namespace __ingot {

struct swizzles {
  __INGOT_COLOR(x, r)
  __INGOT_COLOR(y, g)
  __INGOT_COLOR(z, b)
  __INGOT_COLOR(w, a)
  __INGOT_GETTERS(x, r)
  __INGOT_GETTERS(y, g)
  __INGOT_GETTERS(z, b)
  __INGOT_GETTERS(w, a)
  __INGOT_SETTERS(x, y, z, w)
  __INGOT_SETTERS(y, x, z, w)
  __INGOT_SETTERS(z, x, y, w)
  __INGOT_SETTERS(w, x, y, z)
};

} // namespace __ingot
