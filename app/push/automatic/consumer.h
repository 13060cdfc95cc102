/* What the push half does about the entities' events: automatic pushes, and unbinding. */
#pragma once

#include "store/event.h"

extern const event_consumer_t push_consumer;
