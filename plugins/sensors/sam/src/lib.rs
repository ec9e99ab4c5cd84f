//! The sensors that follow bodies with Segment Anything. They are Python, as Meta's parser and
//! transformers are.

sealab_sdk::export_python!("sam", "sam_conf", "sam_local");
