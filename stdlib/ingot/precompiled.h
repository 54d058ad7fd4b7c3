// What every source sees before its first line. It is parsed once, when Ingot is built.
#include <ingot/language.h>


#include <ingot/builtin_types.h>
#include <metal_stdlib>

