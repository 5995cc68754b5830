// The watch for a blow-up: values that are absurd or not finite, and columns that run dry.
#pragma once

#include "comm/sum.h"
#include "grid/words.h"
#include "physics/model.h"

typedef struct {
    hc_model *model;
    hc_words words;
    hc_sum *sum;
    int64_t step;  // of the last look
    double rate;   // then: the greatest |u| / dx + |v| / dy
    double energy; // and the total of kinetic energy over density
} hc_watch;

hc_watch hc_watch_create(hc_model *model);
void hc_watch_destroy(hc_watch *watch);

// Queues a search for thin columns, and leaves what it finds for the next look. A column can empty
// and fill again between two looks, and the run would go on and even conserve. Not collective.
void hc_watch_columns(hc_watch *watch);

// Fails on every rank or none, and says where. Due at least every 2^20 steps.
bool hc_watch_look(hc_watch *watch, hc_error *error);
