//! A motion with a known answer, which each sensor must read before it is scored.

use sealab_camera::Photos;
use sealab_driver::{LoadedUniverse, Watcher};
use sealab_gate::Gate;
use sealab_instrument::{Figures, Subject, Trials};
use sealab_registry::{Package, Plugin, Registry};
use sealab_sdk::{Error, Input, Result};

use crate::Design;

const UNIVERSE: &str = include_str!("../shipped/canary.toml");
const MOST_LOST: f64 = 0.5;
/// In pixels. A sensor that reads frames must be on the ball.
const RADIUS: f64 = 14.0;
/// One that reads the truth may be poor on purpose, so it need only be within a fifth of the path.
const FIFTH: f64 = 75.0;

pub(crate) fn check_sensors(
    design: &Design,
    registry: &Registry,
    gate: Option<&Gate>,
    watcher: &dyn Watcher,
) -> Result<()> {
    let universe =
        Plugin::open(Package::universe_file("the canary", UNIVERSE.into())?, [].into(), registry)?;
    let trials = Trials {
        universes: &[LoadedUniverse::new(universe)?],
        key: b"canary",
        seeds: 0..=0,
        seconds: 1.0,
        takes: 1,
        photos: Photos::NONE,
        gate,
        jobs: 1,
        watcher,
    };
    for (entrant, (sensor, input)) in design.plan.protocol.sensors.iter().zip(&design.sensors) {
        let broken = |why: String| {
            Error::failed(format!(
                "the sensor `{}` failed its canary, so nothing was played: {why}",
                entrant.label
            ))
            .hint(format!("`sealab instrument --sensor {}` shows what it reads", entrant.label))
        };
        let subject =
            Subject { sensor, input: *input, camera: Default::default(), gives_boxes: true };
        let halted = || gate.and_then(Gate::halted).cloned().or(watcher.check().err());
        let (traces, _) = trials
            .run(subject, &|| ())
            .map_err(|error| halted().unwrap_or(broken(error.message)))?;
        let (Figures { lost, interior_error, .. }, most) =
            (Figures::of(&traces), if *input == Input::Frames { RADIUS } else { FIFTH });
        if lost > MOST_LOST {
            return Err(broken(format!(
                "it lost a ball in plain view in {:.0}% of the frames",
                100.0 * lost
            )));
        }
        if interior_error > most {
            return Err(broken(format!(
                "it missed a ball in plain view by {interior_error:.0} px, and {most} is allowed"
            )));
        }
    }
    Ok(())
}
