//! Feeds libFuzzer's bytes to the reader that `READER` names. `run` builds and runs it.
#![no_main]

use sealab_critic::Critic;
use sealab_sdk::law::{Law, Source, Spec, names};
use sealab_sdk::protocol::{Call, Encoding, Message, Reply};
use sealab_sdk::{
    Batch, Detection, Examination, Examined, Found, InstrumentCard, Model, Notebook, Operation, Problem, Result, Seed,
    Text, Track, Trial, UniverseFile, VideoCard, VideoFile, Work,
};
use sealab_table::{Options, Table};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = &String::from_utf8_lossy(bytes);
    match &*std::env::var("READER").expect("READER names one") {
        "law" => drop(law(text)),
        "universe" => drop(UniverseFile::parse("file", text)),
        "table" => drop(Table::parse("table", text, &Options::default())),
        "plan" => plan(text),
        _ => [Encoding::Json, Encoding::MessagePack].into_iter().for_each(|encoding| drop(Message::decode(bytes, encoding))),
    }
});

fn law(text: &str) -> Result<()> {
    let (law, start) = text.split_once('@').unwrap_or((text, ""));
    let (law, start) = (Source::new("law", law), Source::new("start", start));
    let found = names(&[law.clone(), start.clone()])?;
    let (constants, observe) = (found.free.iter().cloned().collect(), found.assigned.into_keys().collect());
    let law = Law::compile(&Spec { law: vec![law], start: vec![start], constants, observe, ..Spec::default() })?;
    let trial = Trial::Timed { controls: [].into(), times: vec![0.0, 0.02] };
    law.simulate(&Batch::exact(found.free.into_iter().map(|name| (name, 1.5)).collect(), vec![trial])).map(drop)
}

/// With instruments that get the canary right, and then see a wild path with gaps.
fn plan(text: &str) {
    let examine = |Examination { video, frames, work, .. }: &Examination| {
        let (mut random, is_canary) = (Seed::keyed(&[], format!("{text}{work:?}")).random(), video == "canary");
        let [gaps, noise, pace] = [0.5, 9.0, 1.5].map(|most| if is_canary { 0.0 } else { most * random.uniform(0.0, 1.0).powi(3) });
        let mut place = |frame: usize| match is_canary {
            true => Some([40.0 + 20.0 * frame as f64, 200.0]),
            false => Some([1.0, 1.7].map(|own| 200.0 + 90.0 * (own * pace * frame as f64).sin().abs() + noise * random.normal())).filter(|_| random.uniform(0.0, 1.0) > gaps),
        };
        let places = Vec::from_iter(frames.clone().map(&mut place));
        let detection = |[x, y]: [f64; 2]| Detection { centre: [x, y], bounds: [x - 9.0, y - 9.0, x + 9.0, y + 9.0], area: 250.0, text: "SEAL 42".into(), depth: Some(x) };
        let [x, y] = [0, 1].map(|axis| places.iter().map(|own| own.map_or(f64::NAN, |own| own[axis])).collect());
        match work {
            Work::Follow { .. } => Examined::Track(Track { x, y, ..Track::default() }),
            Work::Task(_) => Examined::Found(Found { frames: places.iter().map(|own| Vec::from_iter(own.map(detection))).collect(), windows: vec![[0.6, 0.7]], counts: Vec::new() }),
        }
    };
    let host = |call: Call| -> Result<Reply> {
        Ok(match call {
            Call::Text { .. } => Text(text.into()).into(),
            Call::Instruments { .. } => {
                let operations = vec![Operation::Track, Operation::Detect, Operation::Depth, Operation::Text, Operation::Sound];
                vec![InstrumentCard { name: "all".into(), digest: String::new(), operations, nouns: Vec::new(), is_usable: true }].into()
            }
            Call::Video(file) => {
                let id = if let VideoFile::Bytes(_) = file { "canary" } else { "clip" };
                VideoCard { id: id.into(), size: [640, 480], pixel_aspect: 1.0, times: (0..2 + text.len() % 60).map(|frame| frame as f64 / 30.0).collect() }.into()
            }
            Call::Examinations(all) => Vec::from_iter(all.iter().map(examine)).into(),
            Call::Annotate { .. } => Reply::Pictures(Box::default()),
            _ => Reply::Done,
        })
    };
    let _ = Critic.solve(&["clip".into(), "--plan=plan".into()], &Notebook(&host));
}
