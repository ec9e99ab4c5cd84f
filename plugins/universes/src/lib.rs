//! The universe files that come with sealab, one folder each.

sealab_sdk::export_universe_files!("orbit", "projectile", "tethered_block");
