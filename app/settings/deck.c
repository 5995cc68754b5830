// The INI syntax of a deck.
#include "app/settings/settings.h"

#include <ctype.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

// Straight quotes, and the curly ones that word processors put in their place.
static const char *const quotes[][2] = {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}};

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static char *trim(char *text) {
    static const char blanks[] = " \t\v\f\r\n";
    text += strspn(text, blanks);
    for (size_t end = strlen(text); end > 0 && strchr(blanks, text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

static void blank_out(char *text, const char *invisible) {
    for (char *at = strstr(text, invisible); at; at = strstr(at, invisible))
        memset(at, ' ', strlen(invisible));
}

static char *without_comment(char *text) {
    text[strcspn(text, "#;")] = '\0';
    return trim(text);
}

// Cuts the value out of what follows the = sign. NULL if its quotes are not right.
static char *bare_value(char *text, bool has_comment) {
    text = trim(text);
    for (size_t n = 0; n < sizeof quotes / sizeof *quotes; n++) {
        if (!starts_with(text, quotes[n][0]))
            continue;
        text += strlen(quotes[n][0]);
        char *end = strstr(text, quotes[n][1]);
        if (!end || *without_comment(end + strlen(quotes[n][1])))
            return NULL;
        *end = '\0';
        return trim(text);
    }
    return has_comment ? without_comment(text) : text;
}

bool hc_deck_assign(const hc_key *key, void *settings, int *earlier, char *rest, int origin,
                    hc_error *error) {
    if (*earlier > 0 && origin > 0)
        return hc_fail(error, HC_EXIT_INPUT, "%s is given twice, first on line %d; keep one",
                       key->name, *earlier);
    *earlier = origin;

    const char *mark = rest + strcspn(rest, "#;\"'");
    if (origin > 0 && key->type == HC_KEY_TEXT && *mark && strchr("#;", *mark) && mark > rest &&
        !isspace((unsigned char)mark[-1]) && isalnum((unsigned char)mark[1]))
        return hc_fail(error, HC_EXIT_INPUT,
                       "%c may be a comment or a part of the name; put a space before it, or the "
                       "name in quotes",
                       *mark);
    if (origin > 0 && key->type == HC_KEY_REAL_LIST && *mark == ';' &&
        isdigit((unsigned char)mark[1 + strspn(mark + 1, " ")]))
        return hc_fail(error, HC_EXIT_INPUT,
                       "; may start a comment or the next entry of %s; put commas between the "
                       "entries, and # before a comment",
                       key->name);
    const char *value = bare_value(rest, origin > 0);
    if (!value)
        return hc_fail(error, HC_EXIT_INPUT, "the quotes of %s must enclose its whole value",
                       key->name);
    if (!*value)
        return hc_fail(error, HC_EXIT_INPUT, "%s has no value; it takes %.400s%s", key->name,
                       hc_key_range(key).text, key->type == HC_KEY_TEXT ? ", or none" : "");
    hc_error cause;
    return hc_key_set(key, settings, value, &cause) ||
           hc_fail(error, HC_EXIT_INPUT, "%s = %.60s: %.800s", key->name, value, cause.text);
}

// `origin` is the line, or HC_FROM_ARGUMENT.
static bool assign(hc_settings *settings, const char *name, char *rest, int origin,
                   hc_error *error) {
    const hc_key *key = hc_key_find(name);
    if (key)
        return hc_deck_assign(key, settings, &settings->origin[key - hc_keys], rest, origin, error);
    if (starts_with(name, "tender.") || starts_with(name, "bench-"))
        return hc_fail(error, HC_EXIT_INPUT,
                       "\"%.60s\" belongs in a tender, which is for `halocline suite` and `audit`",
                       name);
    return hc_fail(error, HC_EXIT_INPUT,
                   "unknown key \"%.60s\"; did you mean %s? `halocline keys` lists them all", name,
                   hc_key_nearest(name)->name);
}

typedef struct {
    hc_deck_visitor *visit;
    void *context;
    hc_deck_line line;
} reader;

static bool read_line(reader *r, char *line, hc_error *error) {
    const char **section = &r->line.section;
    r->line.number++;
    char *sign = line + strcspn(line, "=:#;");
    if (*sign == '=' || *sign == ':') {
        *sign = '\0';
        line = trim(line);
        const bool whole = !**section || strchr(line, '.');
        char name[128];
        snprintf(name, sizeof name, "%.60s%s%.60s", whole ? "" : *section, whole ? "" : ".", line);
        return r->visit(r->context, &(hc_deck_line){r->line.number, *section, name, sign + 1},
                        error);
    }
    line = without_comment(line);
    if (!*line)
        return true;
    char *last = line + strlen(line) - 1;
    if (*line != '[' || *last != ']')
        return hc_fail(
            error, HC_EXIT_INPUT,
            "\"%.60s\" is neither `[section]` nor `key = value`; a comment starts with #", line);
    *last = '\0';
    *section = trim(line + 1);
    return r->visit(r->context, &r->line, error);
}

char *hc_deck_decode(const char *bytes, size_t size) {
    size_t room = 2 * size, length = size;
    char *text = hc_allocate(room + 1, 1);
    if (size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0)) {
        iconv_t converter = iconv_open("UTF-8", "UTF-16");
        char *from = (char *)bytes, *to = text;
        if ((intptr_t)converter != -1) {
            iconv(converter, &from, &size, &to, &room);
            iconv_close(converter);
        }
        length = size == 0 ? (size_t)(to - text) : SIZE_MAX;
    } else {
        memcpy(text, bytes, size);
    }
    if (strlen(text) != length) {
        free(text);
        return NULL;
    }
    blank_out(text, "\ufeff"); // the byte-order mark
    blank_out(text, "\u00a0"); // the no-break space of text copied from a web page
    return text;
}

bool hc_deck_visit(const char *deck, const char *bytes, size_t size, hc_deck_visitor *visit,
                   void *context, hc_error *error) {
    if (size > HC_MAX_DECK_BYTES)
        return hc_fail(error, HC_EXIT_INPUT, "%.400s is over 1 MiB, too large to be a deck", deck);
    char *text = hc_deck_decode(bytes, size);
    if (!text)
        return hc_fail(error, HC_EXIT_INPUT, "%.400s is not text; save the deck as UTF-8", deck);
    reader r = {visit, context, {.section = ""}};
    hc_error cause;
    bool ok = true;
    for (char *line = text, *next; ok && *line; line = next) {
        char *end = line + strcspn(line, "\r\n");
        next = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');
        *end = '\0';
        ok = read_line(&r, line, &cause);
    }
    free(text);
    return ok || hc_fail(error, HC_EXIT_INPUT, "%.300s, line %d: %.700s", deck, r.line.number,
                         cause.text);
}

static bool read_key(void *settings, const hc_deck_line *line, hc_error *error) {
    return !line->name || assign(settings, line->name, line->rest, line->number, error);
}

bool hc_deck_read(hc_settings *settings, const char *bytes, size_t size, hc_error *error) {
    return hc_deck_visit(settings->deck, bytes, size, read_key, settings, error);
}

bool hc_deck_override(hc_settings *settings, const char *argument, hc_error *error) {
    if (!strchr(argument, '='))
        return hc_fail(error, HC_EXIT_INPUT,
                       "command line: \"%.60s\" is not `section.key=value`, which has no spaces "
                       "round the = sign",
                       argument);
    char *copy = strcpy(hc_allocate(strlen(argument) + 1, 1), argument), *value = copy;
    strsep(&value, "=");
    hc_error cause;
    const bool ok = assign(settings, trim(copy), value, HC_FROM_ARGUMENT, &cause);
    free(copy);
    return ok || hc_fail(error, HC_EXIT_INPUT, "command line: %.900s", cause.text);
}
