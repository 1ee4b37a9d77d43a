#pragma once

#include <sched.h>

static inline void opal_thread_yield() { sched_yield(); }
