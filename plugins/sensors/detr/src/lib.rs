//! The instrument that finds things by their nouns with no key. It is Python, as transformers is.

sealab_sdk::export_python!("detr");
