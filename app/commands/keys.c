// halocline keys: the table of keys, for a terminal or, with --markdown, as docs/keys.md.
#include "app/commands/commands.h"
#include "app/report/report.h"

#include <string.h>

static const char preface[] =
    "# Keys\n\n"
    "Every key of a deck. [Running](running.md) gives the syntax. The defaults are those of a\n"
    "double-precision build. This page is the output of `halocline keys --markdown`; to change "
    "it,\n"
    "edit the table in `app/settings/keys.c`.\n";

static void print_key(const hc_key *key, bool markdown) {
    const hc_settings defaults = hc_settings_defaults();
    const hc_value value = key->required ? (hc_value){"(required)"} : hc_key_get(key, &defaults);
    const hc_value range = hc_key_range(key);
    if (markdown) {
        hc_say("| `%s` | %s | %s | %s |\n", key->name, value.text, range.text, key->help);
    } else {
        hc_say("  %s = %s\n", key->name, value.text);
        hc_say_item("", key->type == HC_KEY_TEXT ? "%s" : "%s [%.400s]", key->help, range.text);
    }
}

static void print_section(const char *name, int length, bool markdown) {
    if (markdown)
        hc_say("\n## %.*s\n\n| Key | Default | Takes | Meaning |\n|---|---|---|---|\n", length,
               name);
    else
        hc_say("\n[%.*s]\n", length, name);
}

bool hc_keys_command(int count, char **arguments, hc_error *error) {
    const bool markdown = count == 1 && strcmp(arguments[0], "--markdown") == 0;
    if (count > 0 && !markdown)
        return hc_fail(error, HC_EXIT_INPUT, "keys takes no argument but --markdown");
    hc_say("%s",
           markdown ? preface : "Each key with its default, its meaning and [what it takes].\n");
    for (const hc_key *key = hc_keys; key < hc_keys + hc_key_count; key++) {
        const size_t section = strcspn(key->name, ".");
        if (key == hc_keys || strncmp(key->name, key[-1].name, section + 1) != 0)
            print_section(key->name, (int)section, markdown);
        print_key(key, markdown);
    }
    return true;
}
