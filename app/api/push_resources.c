#include "api/push_resources.h"

const resource_t push_resources[] = {{0}};
