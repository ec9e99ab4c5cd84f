//! The universe files that come with sealab, one folder each.

sealab_sdk::export_universe_files!(
    "attraction",
    "buoy",
    "drifter",
    "glow",
    "linked_carts",
    "orbit",
    "pendulum",
    "projectile",
    "tethered_block"
);
