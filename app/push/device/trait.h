/* What a device says about itself, in the forms that make filters simple comparisons. */
#pragma once

#include "base/buf.h"

constexpr int TRAIT_MAX_TAGS = 30;

/*
 * Bytes that sort as the version does: 6.3 equals 6.3.0, and both come before 6.10. A leading `v`
 * and what follows `-`, `+`, `(` or a space are passed over. Empty if the text is no version.
 */
str_t trait_version_key(arena_t *arena, str_t version);

/* `ZH_hant_tw` becomes `zh-Hant-TW`. It takes what passed trait_locale_check(). */
str_t trait_locale(arena_t *arena, str_t locale);

/* For field_t's `check`. */
const char *trait_version_check(str_t version);
const char *trait_locale_check(str_t locale);
const char *trait_platform_check(str_t platform);
const char *trait_tag_check(str_t tag);
