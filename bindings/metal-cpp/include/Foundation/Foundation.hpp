// The part of metal-cpp's Foundation that compute programs use.
#pragma once

#include "NSObject.hpp"
#include "NSSharedPtr.hpp"
#include "NSValues.hpp"
