use std::fs;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use sealab_ledger::{Chain, Writer, read_text};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

fn written(payloads: &[Value]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = Writer::create(folder.path().join("new/ledger.jsonl")).unwrap();
    for payload in payloads {
        writer.append(&json!({"kind": "note", "payload": payload})).unwrap();
    }
    assert_eq!(
        Chain::<Value>::parse(&read_text(writer.path()).unwrap()).unwrap().head,
        writer.head()
    );
    fs::read_to_string(writer.path()).unwrap()
}

#[test]
fn a_hash_covers_the_bytes_before_it() {
    let text = written(&[json!({"a": 0.1, "hash": "a decoy"})]);
    let (body, rest) = text.rsplit_once(",\"hash\":\"").unwrap();
    assert_eq!(rest, format!("{}\"}}\n", hex::encode(Sha256::digest(body))));
}

#[test]
fn copying_through_windows_changes_nothing() {
    let text = written(&[json!(1), json!("two\r\nlines")]);
    let copied = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(
        Chain::<Value>::parse(&copied).unwrap().entries,
        Chain::<Value>::parse(&text).unwrap().entries
    );
}

#[test]
fn a_later_format_is_named() {
    let text = written(&[json!(1)]).replace("\"version\":1", "\"version\":2");
    assert!(Chain::<Value>::parse(&text).unwrap_err().message.contains("format version 2"));
}

#[test]
fn a_writer_never_replaces_a_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "precious").unwrap();
    assert!(Writer::create(file.path().into()).is_err());
    assert_eq!(fs::read_to_string(&file).unwrap(), "precious");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn numbers_and_text_come_back_exactly(number in prop::num::f64::NORMAL, text in any::<String>()) {
        let chain = Chain::<Value>::parse(&written(&[json!([number, text])])).unwrap();
        prop_assert_eq!(&chain.entries[0]["payload"], &json!([number, text]));
    }

    #[test]
    fn a_changed_byte_breaks_the_chain(place in any::<Index>(), byte in 0..128u8) {
        let mut bytes = written(&[json!(1.25), json!("text"), json!(null)]).into_bytes();
        let place = place.index(bytes.len());
        prop_assume!(std::mem::replace(&mut bytes[place], byte) != byte);
        prop_assert!(Chain::<Value>::parse(&String::from_utf8(bytes).unwrap()).is_err());
    }
}
