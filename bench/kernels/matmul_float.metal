#define ELEMENT float
#define TILE 64
#define FETCH_AHEAD false
#include "matmul.h"
