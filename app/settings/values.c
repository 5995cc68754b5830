// Finding a key, and turning its value from text into a member of the settings and back.
#include "app/settings/settings.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 64 };

static int folded(char letter) {
    return letter == '-' || letter == ' ' ? '_' : tolower((unsigned char)letter);
}

bool hc_same_word(const char *a, const char *b) {
    for (; *a && folded(*a) == folded(*b); a++)
        b++;
    return !*a && !*b;
}

static int index_of(const char *word, const char *const *words) {
    for (int n = 0; words[n]; n++)
        if (*words[n] && hc_same_word(word, words[n]))
            return n;
    return -1;
}

const hc_key *hc_key_find(const char *name) {
    for (int n = 0; n < hc_key_count; n++)
        if (hc_same_word(name, hc_keys[n].name))
            return &hc_keys[n];
    return NULL;
}

// The fewest insertions, deletions, changes and swaps of neighbours that turn one into the other.
static int edit_distance(const char *a, const char *b) {
    const int m = (int)strnlen(a, LONGEST_NAME), n = (int)strnlen(b, LONGEST_NAME);
    int d[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (int i = 0; i <= m; i++)
        for (int j = 0; j <= n; j++) {
            d[i][j] = i + j;
            if (i == 0 || j == 0)
                continue;
            d[i][j] = hc_imin(hc_imin(d[i - 1][j], d[i][j - 1]) + 1,
                              d[i - 1][j - 1] + (folded(a[i - 1]) != b[j - 1]));
            if (i > 1 && j > 1 && folded(a[i - 1]) == b[j - 2] && folded(a[i - 2]) == b[j - 1])
                d[i][j] = hc_imin(d[i][j], d[i - 2][j - 2] + 1);
        }
    return d[m][n];
}

static const char *after_section(const char *name) {
    return strchr(name, '.') ? strchr(name, '.') + 1 : name;
}

// A right key in the wrong section counts as close.
const hc_key *hc_key_nearest(const char *name) {
    const hc_key *nearest = hc_keys;
    int least = 8 * LONGEST_NAME;
    for (const hc_key *key = hc_keys; key < hc_keys + hc_key_count; key++) {
        const int distance = edit_distance(name, key->name) +
                             4 * edit_distance(after_section(name), after_section(key->name));
        if (distance < least) {
            least = distance;
            nearest = key;
        }
    }
    return nearest;
}

static const char *const on[] = {"on", "true", "yes", "1", ".true.", "t", "y", NULL};
static const char *const off[] = {"off", "false", "no", "0", ".false.", "f", "n", NULL};

// Any word for on or off stands for that choice, and a word for off also stands for "none".
static int choice_of(const hc_key *key, const char *word) {
    int choice = index_of(word, key->choices);
    if (choice < 0 && index_of(word, on) >= 0)
        choice = index_of("on", key->choices);
    if (choice < 0 && index_of(word, off) >= 0)
        choice = hc_imax(index_of("off", key->choices), index_of("none", key->choices));
    return choice;
}

static bool out_of_range(const hc_key *key, hc_error *error) {
    return hc_fail(error, HC_EXIT_INPUT, "it takes %.400s", hc_key_range(key).text);
}

static bool read_number(const hc_key *key, const char *text, double *number, hc_error *error) {
    if (!hc_number_parse(text, key->unit, number, error))
        return false;
    const bool whole =
        key->type == HC_KEY_INT || key->type == HC_KEY_INT64 || key->type == HC_KEY_LIST;
    if (whole && *number != floor(*number))
        return hc_fail(error, HC_EXIT_INPUT, "expected a whole number");
    return (*number >= key->least && *number <= key->most) || out_of_range(key, error);
}

// Whether a list has both "1,2" and "1, 2" or "1 2". A comma may then be a part of a number.
static bool has_doubtful_comma(const char *text) {
    bool tight = false, spaced = false;
    for (const char *at = text; *at; at++) {
        tight |= isdigit((unsigned char)*at) && at[1] == ',' && isdigit((unsigned char)at[2]);
        spaced |= isblank((unsigned char)*at) && isdigit((unsigned char)at[1]);
    }
    return tight && spaced;
}

// The length of a list's first entry, which may end in a unit, as in "5 km".
static int entry_length(const char *text, const char *between) {
    const char *end = text + strcspn(text, between), *word = end + strspn(end, " \t");
    return (int)((isalpha((unsigned char)*word) ? word + strcspn(word, between) : end) - text);
}

static bool read_list(const hc_key *key, const char *text, void *member, hc_error *error) {
    static const char between[] = ", \t[]()";
    const bool whole = key->type == HC_KEY_LIST;
    const int most = whole ? HC_MAX_WIDTHS : HC_MAX_LISTED_LEVELS;
    if (!whole && has_doubtful_comma(text + strspn(text, between)))
        return hc_fail(error, HC_EXIT_INPUT,
                       "a comma may be a part of a number here; write 12.5 and 1500, and put a "
                       "space after every comma or after none");
    memset(member, 0, key->size);
    int *count = member; // it comes first in both kinds of list
    for (text += strspn(text, between); *text; text += strspn(text, between)) {
        const int length = entry_length(text, between);
        char item[128];
        snprintf(item, sizeof item, "%.*s", length, text);
        double number = 0;
        if (!read_number(key, item, &number, error))
            return false;
        if (*count == most)
            return hc_fail(error, HC_EXIT_INPUT, "a list has at most %d entries", most);
        if (whole)
            ((hc_list *)member)->item[(*count)++] = (int)number;
        else
            ((hc_real_list *)member)->item[(*count)++] = number;
        text += length;
    }
    return *count > 0 || hc_fail(error, HC_EXIT_INPUT, "expected a list such as 5,17,9");
}

static bool set_number(const hc_key *key, void *member, const char *text, hc_error *error) {
    double number = 0;
    if (!read_number(key, text, &number, error))
        return false;
    if (key->type == HC_KEY_INT)
        *(int *)member = (int)number;
    else if (key->type == HC_KEY_INT64)
        *(int64_t *)member = (int64_t)number;
    else if (key->type == HC_KEY_FLOAT)
        *(float *)member = (float)number;
    else
        *(double *)member = number;
    return true;
}

bool hc_key_set(const hc_key *key, void *settings, const char *value, hc_error *error) {
    void *member = (char *)settings + key->offset;
    if (key->unset && hc_same_word(value, key->unset)) {
        const hc_settings defaults = hc_settings_defaults();
        memcpy(member, (const char *)&defaults + key->offset, key->size);
        return true;
    }
    switch (key->type) {
    case HC_KEY_SWITCH:
        *(bool *)member = index_of(value, on) >= 0;
        return *(bool *)member || index_of(value, off) >= 0 || out_of_range(key, error);
    case HC_KEY_CHOICE:
        if (choice_of(key, value) < 0)
            return out_of_range(key, error);
        *(unsigned *)member = (unsigned)choice_of(key, value);
        return true;
    case HC_KEY_TEXT:
        if (strlen(value) >= key->size)
            return hc_fail(error, HC_EXIT_INPUT, "it takes at most %zu bytes", key->size - 1);
        snprintf(member, key->size, "%s", hc_same_word(value, "none") ? "" : value);
        return true;
    case HC_KEY_LIST:
    case HC_KEY_REAL_LIST:
        return read_list(key, value, member, error);
    default:
        return set_number(key, member, value, error);
    }
}

#define append(value, ...) hc_append((value)->text, sizeof(hc_value), __VA_ARGS__)

static void append_real(hc_value *value, double number, bool single) {
    char text[32];
    for (int digits = 1; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (single ? (float)strtod(text, NULL) == (float)number : strtod(text, NULL) == number)
            break;
    }
    if (number == floor(number) && fabs(number) < 1e7)
        append(value, "%.0f", number);
    else
        append(value, "%s", text);
}

static void append_reals(hc_value *value, const hc_real_list *list) {
    for (int n = 0; n < list->count; n++) {
        append(value, "%s", n ? "," : "");
        append_real(value, list->item[n], false);
    }
}

hc_value hc_key_get(const hc_key *key, const hc_settings *settings) {
    const void *member = (const char *)settings + key->offset;
    const hc_settings defaults = hc_settings_defaults();
    hc_value value = {""};
    if (key->unset && memcmp(member, (const char *)&defaults + key->offset, key->size) == 0)
        append(&value, "%s", key->unset);
    else if (key->type == HC_KEY_INT)
        append(&value, "%d", *(const int *)member);
    else if (key->type == HC_KEY_INT64)
        append(&value, "%lld", (long long)*(const int64_t *)member);
    else if (key->type == HC_KEY_FLOAT)
        append_real(&value, *(const float *)member, true);
    else if (key->type == HC_KEY_DOUBLE)
        append_real(&value, *(const double *)member, false);
    else if (key->type == HC_KEY_SWITCH)
        append(&value, "%s", *(const bool *)member ? "on" : "off");
    else if (key->type == HC_KEY_CHOICE)
        append(&value, "%s", key->choices[*(const unsigned *)member]);
    else if (key->type == HC_KEY_TEXT)
        append(&value, "%s", *(const char *)member ? (const char *)member : "none");
    else if (key->type == HC_KEY_REAL_LIST)
        append_reals(&value, member);
    else
        for (int n = 0; n < ((const hc_list *)member)->count; n++)
            append(&value, "%s%d", n ? "," : "", ((const hc_list *)member)->item[n]);
    return value;
}

hc_value hc_key_range(const hc_key *key) {
    hc_value range = {""};
    if (key->type == HC_KEY_SWITCH) {
        append(&range, "on, off");
    } else if (key->type == HC_KEY_TEXT) {
        append(&range, "a name");
    } else if (key->type == HC_KEY_CHOICE) {
        for (const char *const *word = key->choices; *word; word++)
            append(&range, "%s%s", *range.text ? ", " : "", *word);
    } else {
        append_real(&range, key->least, false);
        append(&range, " to ");
        append_real(&range, key->most, false);
        append(&range, "%s%s", *key->unit ? " " : "", key->unit);
    }
    return range;
}
