/// Checks the latest build, so run `cargo build` before `cargo test`.
#[test]
fn the_plugin_conforms() {
    sealab_sdk::assert_conforms(env!("CARGO_MANIFEST_DIR"));
}
