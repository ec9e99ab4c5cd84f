//! sealab as a whole: through its binary, and through the driver as a scripted scientist.

mod bad_input;
mod command_line;
mod discoverer;
mod episode;
mod faults;
mod generated;
mod grades;
mod instrument;
mod invariants;
mod measure;
mod plugins;
mod support;
mod tables;
mod verify;
mod video;

use {
    billiards as _, sealab_classical as _, sealab_generated as _, sealab_idle as _,
    sealab_noisy_oracle as _, sealab_oracle as _, sealab_reference as _, sealab_universes as _,
};
