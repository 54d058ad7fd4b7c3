#pragma once

#include <metal_stdlib>
using namespace metal;

#ifndef INDEX
#define INDEX uint
#endif
