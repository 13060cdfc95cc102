#include "api/monitor_resources.h"

const resource_t monitor_resources[] = {{0}};
