#include <math.h>

#define LANES 4
#define ADD_LOGITS fs_add_logits_portable
#include "pooling.h"
