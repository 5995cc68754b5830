// halocline --version: how this binary was built.
#include "app/build_facts.h"
#include "app/commands/commands.h"
#include "app/report/report.h"

bool hc_version_command(int count, char **arguments, hc_error *error) {
    if (count > 0)
        return hc_fail(error, HC_EXIT_INPUT, "--version takes no argument, but got \"%.60s\"",
                       arguments[0]);
    hc_say("Halocline %s\n", hc_build.version);
    json_t *build = hc_json_build();
    for (void *at = json_object_iter(build); at; at = json_object_iter_next(build, at))
        hc_say_item(json_object_iter_key(at), "%s", json_string_value(json_object_iter_value(at)));
    json_decref(build);
    return true;
}
