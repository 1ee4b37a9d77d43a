#pragma once

namespace yuba::host {

// Every polling loop in the process reports each poll here. A run of empty ones spins for a while and then yields
// the core: at once if other ranks are waiting for it, after some microseconds if not.
void note_poll(bool found_work);

// How many polls have found work. It wraps, and only its changing means anything.
unsigned fruitful_polls();

// Whether other ranks seem to be waiting for this core, so that spinning only keeps them from it.
bool is_crowded();

}  // namespace yuba::host
