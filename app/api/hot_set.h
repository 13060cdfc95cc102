/* Keeps the host's hot set: the records that the hot routes read for the best trending items. */
#pragma once

/* Starts the duty. Every process runs it, and whichever finds the set due makes it. */
void hot_set_start(void);
