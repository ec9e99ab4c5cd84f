//! What `verify` catches, from a slip of the editor to a forgery with a perfect chain.

use std::fs;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use sealab_episode::Entry;
use sealab_registry::Registry;
use serde_json::{Value, json};

use crate::support::{Bench, Shell, forge, registry};

static LEDGER: LazyLock<String> = LazyLock::new(|| {
    let bench = Bench::with_scientist("projectile", "noisy_oracle", "reference");
    fs::read_to_string(bench.play(0).ledger).unwrap()
});

fn verifies(bytes: &[u8]) -> bool {
    static REGISTRY: LazyLock<Registry> = LazyLock::new(registry);
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    sealab_driver::verify(file.path(), &REGISTRY).is_ok()
}

#[test]
fn an_untouched_ledger_verifies() {
    assert!(verifies(LEDGER.as_bytes()));
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_edit_fails(place in any::<Index>(), removed in 0..3usize, added in prop::collection::vec(32..127u8, 0..3)) {
        let (mut bytes, place) = (LEDGER.clone().into_bytes(), place.index(LEDGER.len() - 2));
        bytes.splice(place..place + removed, added);
        prop_assume!(bytes != LEDGER.as_bytes());
        prop_assert!(!verifies(&bytes));
    }

    #[test]
    fn any_truncation_fails(place in any::<Index>(), whole_lines in any::<bool>()) {
        let kept = &LEDGER[..place.index(LEDGER.len())];
        let end = if whole_lines { kept.rfind('\n').map_or(0, |end| end + 1) } else { kept.len() };
        prop_assert!(!verifies(&kept.as_bytes()[..end]));
    }

    #[test]
    fn any_reordering_removal_or_repeat_of_lines_fails(from in any::<Index>(), to in any::<Index>(), copies in 0..3usize) {
        let mut lines: Vec<&str> = LEDGER.split_inclusive('\n').collect();
        let line = lines.remove(from.index(lines.len()));
        let to = to.index(lines.len() + 1);
        lines.splice(to..to, vec![line; copies]);
        prop_assume!(lines.concat() != *LEDGER);
        prop_assert!(!verifies(lines.concat().as_bytes()));
    }
}

#[test]
fn forgeries_with_a_perfect_chain_fail() {
    let bench = Bench::with_scientist("projectile", "noisy_oracle", "reference");
    let entries = bench.play(0).entries;
    let place = |kind: &str| entries.iter().position(|entry| entry.kind() == kind).unwrap();
    let mut findings = Vec::new();
    let edits = [
        ("grade", "/error", json!(0.0)),
        ("seal", "/forecast/0/x/point/0", json!(1.0)),
        ("truth", "/0/x/probes/0", json!(1.0)),
        ("questions", "/0/trial/controls/speed", json!(300.0)),
        ("experiment", "/trial/controls/speed", json!(5000.0)),
        ("open", "/brief/bodies", json!({})),
        ("reveal", "/world/constants/g", json!(300.0)),
        ("reveal", "/universe_file", json!("name = 'other'")),
        ("reveal", "/universe_file", Value::Null),
    ];
    for (kind, pointer, value) in edits {
        let (mut forged, mut entry) = (entries.clone(), json!(entries[place(kind)]));
        *entry["payload"].pointer_mut(pointer).unwrap() = value;
        forged[place(kind)] = serde_json::from_value(entry).unwrap();
        findings.push(format!("{kind}{pointer}: {}", forge(&bench, &forged).unwrap_err().message));
    }
    for (moved, to) in
        [("experiment", "questions"), ("truth", "seal"), ("reveal", "seal"), ("open", "seal")]
    {
        let mut forged = entries.clone();
        let entry = forged.remove(place(moved));
        forged.insert(place(to), entry);
        findings.push(format!(
            "{moved} moved to {to}: {}",
            forge(&bench, &forged).unwrap_err().message
        ));
    }
    let hushed =
        [&entries[..=place("seal")], &[Entry::Fault { reason: "a power cut".into() }]].concat();
    findings
        .push(format!("a fault after the seal: {}", forge(&bench, &hushed).unwrap_err().message));
    let twice = [&entries[..], &entries[place("reveal")..]].concat();
    findings.push(format!("a second reveal: {}", forge(&bench, &twice).unwrap_err().message));
    insta::assert_snapshot!(findings.join("\n"));
}

#[test]
fn only_a_published_head_shows_that_an_episode_was_replaced() {
    let shell = Shell::new();
    let [published, replay] = ["idle", "reference"].map(|scientist| {
        shell
            .json(&format!("run --sensor oracle --scientist {scientist} --out {scientist}"))
            .remove(0)
    });
    let (head, replay) = (published["head"].as_str().unwrap(), replay["ledger"].as_str().unwrap());
    let code = |arguments: String| shell.run(&format!("verify {arguments}")).code;
    assert_eq!([code(replay.into()), code(format!("idle --head {head}"))], [0, 0]);
    assert_eq!(
        [code(format!("{replay} --head {head}")), code(format!("reference --head {head}"))],
        [1, 1]
    );
    assert_eq!(code(format!("idle --head {}", &head[..4])), 2);
}

#[test]
fn a_universe_that_is_not_installed_is_regraded_from_the_stored_truth() {
    let (bench, shell) =
        (Bench::with_scientist("coded", "noisy_oracle", "reference"), Shell::new());
    let report = bench.play(0);
    let finished = shell.run(&format!("verify {}", report.ledger.display()));
    assert!(
        finished.code == 0 && finished.stdout.contains("regraded from the stored truth"),
        "{}",
        finished.stdout
    );

    for (kind, pointer, value) in
        [("grade", "/error", json!(0.0)), ("truth", "/0/heat/probes", json!([]))]
    {
        let mut writer = sealab_ledger::Writer::create(bench.scratch()).unwrap();
        for mut entry in report.entries.iter().map(|entry| json!(entry)) {
            if entry["kind"] == kind {
                *entry["payload"].pointer_mut(pointer).unwrap() = value.clone();
            }
            writer.append(&entry).unwrap();
        }
        assert_eq!(shell.run(&format!("verify {}", writer.path().display())).code, 1);
    }
}
