#define LANES 4
#include "build.h"

const fs_kernels fs_portable_kernels = KERNELS("portable");
