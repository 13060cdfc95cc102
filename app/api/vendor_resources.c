#include "api/vendor_resources.h"

const resource_t vendor_resources[] = {
    {"gorush", gorush_routes},
    {"Callbacks", callback_routes},
    {0},
};
