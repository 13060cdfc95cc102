/* Recognises ids that a spreadsheet has changed. Loaded as they are, they would make false users.
 */
#pragma once

/* Returns NULL, or what happened to the id and how to mend it. */
const char *spoiled_id(const char *text);
