// Reading the lines of a deck, and the arguments that override them, into settings.
#pragma once

#include "app/settings/settings.h"

enum { HC_MAX_DECK_BYTES = 1 << 20 };

// The bytes are UTF-8, UTF-16 with a byte-order mark, or any superset of ASCII. Errors name the
// line of `settings->deck`.
bool hc_deck_read(hc_settings *settings, const char *bytes, size_t size, hc_error *error);

// One `section.key=value`. It overrides the deck, which comes first, and earlier arguments.
bool hc_deck_override(hc_settings *settings, const char *argument, hc_error *error);
