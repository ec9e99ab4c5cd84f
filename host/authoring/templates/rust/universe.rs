use sealab_sdk::{Batch, Blueprint, Result, Runs, Universe, libm};

/// The keys of a universe file, without the laws.
const BLUEPRINT: &str = r#"
name = "{{name}}"
description = "A sled is pushed along a level track."
observe = ["x"]
start = "x = 40; x' = push"
controls.push = { min = 100, max = 400, unit = "px/s" }
bodies.sled = { x = "x", y = 240, size = [40, 24] }
forms.viscous = { constants = { b = [0.7, 1.5] }, summary = "Drag grows as speed." }
forms.quadratic = { constants = { c = [0.005, 0.01] }, summary = "Drag grows as speed squared." }
"#;

struct Sled;

impl Universe for Sled {
    fn describe(&self) -> Result<Blueprint> {
        Blueprint::from_toml(BLUEPRINT)
    }

    fn simulate(&self, form: &str, batch: &Batch) -> Result<Runs> {
        batch.run_timed(|constants, controls, times| {
            let push = controls["push"];
            // `libm` gives the same bits on every processor, and in WebAssembly.
            let distance = |t: f64| match form {
                "viscous" => push / constants["b"] * (1.0 - libm::exp(-constants["b"] * t)),
                _ => libm::log(1.0 + constants["c"] * push * t) / constants["c"],
            };
            [("x", times.iter().map(|&t| 40.0 + distance(t)).collect())]
        })
    }
}

sealab_sdk::export!(Universe, |_options| Ok(Sled));
