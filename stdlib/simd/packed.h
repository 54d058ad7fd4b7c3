// A part of <simd/simd.h>.
#pragma once

#include <simd/simd.h>
