//! Built-in plugins that exist only in these tests.

use sealab_sdk::internal::{Builtin, include_dir::Dir, inventory};
use sealab_sdk::*;

macro_rules! double {
    ($kind:ident, $manifest:literal, $open:expr) => {
        inventory::submit! {
            Builtin::Crate {
                manifest: concat!("version = '1'\n", $manifest),
                source: &Dir::new("", &[]),
                open: |options| Ok(Plugin::$kind(Box::new(internal::construct($open, options)?))),
            }
        }
    };
}

double!(Sensor, "name = 'broken'\nkind = 'sensor'\nstand_in = true", |options| Ok(Broken(
    options.take("by")?.unwrap()
)));
double!(Sensor, "name = 'checksum'\nkind = 'sensor'", |options| Ok(Checksum(
    options.take("backward")?.is_some_and(|yes| yes)
)));
double!(Scientist, "name = 'panicky'\nkind = 'scientist'", |_| Ok(Panicky));
double!(Universe, "name = 'coded'\nkind = 'universe'", |_| Ok(Coded));

/// A sensor that fails in the way that its option names.
struct Broken(String);

impl Sensor for Broken {
    fn describe(&self) -> Result<SensorCard> {
        Ok(SensorCard { input: Input::Truth, reports: String::new() })
    }

    fn sense(&self, view: View, footage: &mut dyn Footage) -> Result<Sensed> {
        let mut values = view.truth()?.values;
        match self.0.as_str() {
            "panic" => panic!("the lens fell off"),
            "telling" => return Err(Error::invalid(format!("it saw {values:?}"))),
            "shape" => values.values_mut().for_each(|column| column.truncate(2)),
            "frames" => drop(footage.frames(0..1)?),
            "blindness" => values.values_mut().for_each(|column| column.fill(f64::NAN)),
            "guessing" => values.values_mut().for_each(|column| column.fill(100.0)),
            other => unreachable!("{other}"),
        }
        Ok(values.into())
    }
}

/// Reports a checksum of each frame as x, and the prompt as y.
struct Checksum(bool);

impl Sensor for Checksum {
    fn describe(&self) -> Result<SensorCard> {
        Ok(SensorCard { input: Input::Frames, reports: String::new() })
    }

    fn sense(&self, view: View, footage: &mut dyn Footage) -> Result<Sensed> {
        let clip = view.clip()?;
        let (count, prompt) =
            (clip.times.len(), clip.prompts.iter().find(|prompt| prompt.moves).unwrap());
        let mut track = Track {
            x: Column::gaps(count),
            y: vec![prompt.bounds.iter().flatten().sum(); count].into(),
            ..Track::default()
        };
        for index in (0..count).map(|index| if self.0 { count - 1 - index } else { index }) {
            let frame = footage.frames(index..index + 1)?.remove(0);
            track.x[index] = (Seed::keyed(&[], frame.rgb()).random().bits() >> 32) as f64;
        }
        Ok(Sensed::Tracks([(prompt.body.clone(), track)].into()))
    }
}

struct Panicky;

impl Scientist for Panicky {
    fn investigate(&mut self, _: &Lab<'_>) -> Result<()> {
        panic!("out of coffee")
    }
}

/// A universe in code, which also gives a column that it should keep to itself.
struct Coded;

impl Universe for Coded {
    fn describe(&self) -> Result<Blueprint> {
        Blueprint::from_toml(
            "name = 'coded'\ndescription = 'It cools.'\nobserve = ['heat']\n[controls]\nfirst = { min = 1, max = 9 }\n\
             [forms.newton]\nconstants = { rate = [0.2, 0.9] }\nsummary = 'Heat decays exponentially.'",
        )
    }

    fn simulate(&self, _: &str, batch: &Batch) -> Result<Runs> {
        batch.run_each(|constants, trial| {
            let Trial::Timed { controls, times } = trial else { unreachable!() };
            let heat = times
                .iter()
                .map(|t| controls["first"] * libm::exp(-constants["rate"] * t))
                .collect();
            Ok([
                ("heat".into(), heat),
                ("rate".into(), vec![constants["rate"]; times.len()].into()),
            ]
            .into())
        })
    }
}
