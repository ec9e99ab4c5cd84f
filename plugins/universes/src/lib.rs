//! The universe files that come with sealab, one folder each, and the frameworks of `literacy`.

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

sealab_sdk::export_universe_folder!("$CARGO_MANIFEST_DIR/frameworks");
