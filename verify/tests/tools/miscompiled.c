// Halocline as a faulty compiler might build it: gravity is wrong in its last digits. The fault is
// the same in every copy and every round, and no report shows it in the settings.
#include "physics/model.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap fixes these names
__typeof__(hc_model_create) __real_hc_model_create, __wrap_hc_model_create;

hc_model *__wrap_hc_model_create(const hc_model_settings *settings, hc_domain *domain,
                                 const int *wet_levels) {
    hc_model_settings wrong = *settings;
    wrong.physics.gravity *= 1 + 8 * HC_EPSILON;
    return __real_hc_model_create(&wrong, domain, wet_levels);
}
// NOLINTEND(bugprone-reserved-identifier)
