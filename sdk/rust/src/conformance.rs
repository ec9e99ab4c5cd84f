//! The conformance kit, for a plugin's own tests.

use std::path::Path;
use std::process::Command;

/// Runs `sealab plugin check` on the latest build of the plugin in `folder`, so that the checks
/// take the host's real path. The host is the program that `SEALAB` names, or else `sealab`.
///
/// ```no_run
/// sealab_sdk::assert_conforms(env!("CARGO_MANIFEST_DIR"));
/// ```
///
/// # Panics
///
/// If a check fails, with the kit's report.
pub fn assert_conforms(folder: impl AsRef<Path>) {
    let host = std::env::var_os("SEALAB").unwrap_or_else(|| "sealab".into());
    let output = Command::new(&host).args(["plugin", "check"]).arg(folder.as_ref()).output();
    let output = output.unwrap_or_else(|cause| {
        panic!("cannot run {}: {cause}; set SEALAB to its path", host.display())
    });
    let (report, errors) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "the plugin does not conform:\n{report}{errors}");
}
