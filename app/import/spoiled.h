/* Recognises ids that a spreadsheet has changed, which would otherwise make false users. */
#pragma once

/* Returns null, or what happened to the id and how to mend it. */
const char *spoiled_id(const char *text);
