#include "api/vendor_resources.h"

const resource_t vendor_resources[] = {{0}};
