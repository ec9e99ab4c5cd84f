//! One library with a plugin of each kind. Each works, unless its option `by` names a way to
//! misbehave. A universe or a sensor does so only in some episodes, so that others can go on.

use sealab_sdk::internal::include_dir::Dir;
use sealab_sdk::internal::{Builtin, inventory};
use sealab_sdk::*;

macro_rules! export_as {
    ($kind:ident, $name:literal) => {
        inventory::submit! {
            Builtin::Crate {
                manifest: concat!("name = '", $name, "'"),
                source: &Dir::new("", &[]),
                open: |options| Ok(Plugin::$kind(Box::new(Unruly(options.take("by")?.unwrap_or_default())))),
            }
        }
    };
}

export_as!(Universe, "unruly_universe");
export_as!(Sensor, "unruly_sensor");
export_as!(Scientist, "unruly_scientist");
export_as!(Problem, "unruly_problem");

struct Unruly(String);

impl Unruly {
    /// The ways that every kind shares.
    fn misbehave(&self) -> Result<()> {
        match self.0.as_str() {
            "panic" => panic!("as requested"),
            "loop" => loop {
                std::hint::black_box(());
            },
            "memory" => loop {
                std::mem::forget(std::hint::black_box(vec![1u8; 1 << 22]));
            },
            "flood" => Err(Error::failed("x".repeat(70 << 20))),
            "exit" => std::process::abort(),
            _ => Ok(()),
        }
    }

    fn spoil(&self, column: &mut Vec<f64>) {
        match self.0.as_str() {
            "nan" => column.fill(f64::NAN),
            "shape" => column.push(0.0),
            _ => {}
        }
    }
}

impl Universe for Unruly {
    fn describe(&self) -> Result<Blueprint> {
        Blueprint::from_toml(
            "name = 'unruly'\ndescription = 'It glides.'\nobserve = ['x']\ncontrols.push = { min = 1, max = 9 }\n\
             forms.calm.constants.gain = [1, 2]\nforms.wild.constants.gain = [3, 4]",
        )
    }

    fn simulate(&self, form: &str, batch: &Batch) -> Result<Runs> {
        let mood = Self(if form == "wild" { self.0.clone() } else { String::new() });
        mood.misbehave()?;
        batch.run_timed(|constants, controls, times| {
            let mut x = times.iter().map(|t| constants["gain"] * controls["push"] * t).collect();
            mood.spoil(&mut x);
            [("x", x)]
        })
    }
}

/// Reports the red of each frame's last pixel as x, which shows that frames arrive whole.
impl Sensor for Unruly {
    fn describe(&self) -> Result<SensorCard> {
        Ok(SensorCard { input: Input::Frames, reports: "Nonsense.".into() })
    }

    fn sense(&self, view: View, footage: &mut dyn Footage) -> Result<Sensed> {
        self.misbehave()?;
        let clip = view.clip()?;
        let red = |frame: Frame| f64::from(frame.rgb()[clip.width * clip.height * 3 - 3]);
        let reds: Vec<f64> = footage.frames(0..2)?.into_iter().map(red).collect();
        let mut x: Vec<f64> = reds.into_iter().cycle().take(clip.times.len()).collect();
        self.spoil(&mut x);
        let track = Track { y: x.clone().into(), x: x.into(), ..Track::default() };
        let body =
            clip.prompts.iter().find(|prompt| prompt.moves).map(|prompt| prompt.body.clone());
        Ok(Sensed::Tracks(body.map(|body| (body, track)).into_iter().collect()))
    }
}

impl Scientist for Unruly {
    fn investigate(&mut self, lab: &Lab<'_>) -> Result<()> {
        let brief = lab.brief()?;
        lab.experiment(brief.space_filling_design(0.into()).remove(0))?;
        self.misbehave()?;
        if self.0 == "capability" {
            lab.true_form()?;
        }
        let mut point = vec![1.0; 6];
        self.spoil(&mut point);
        let answer: Series =
            brief.observe.into_iter().map(|name| (name, point.clone().into())).collect();
        lab.seal(Seal::of_points(vec![answer; lab.questions()?.len()]))
    }
}

impl Problem for Unruly {
    fn solve(&mut self, arguments: &[String], notebook: &Notebook<'_>) -> Result<Findings> {
        notebook.seal("error", json!(0.5))?;
        self.misbehave()?;
        let universe = if self.0 == "path" {
            "./slide.toml"
        } else {
            arguments.first().map_or("orbit", String::as_str)
        };
        let plan = EpisodePlan {
            universe: universe.into(),
            sensor: "oracle".into(),
            scientist: "reference".into(),
            camera: 0,
            seed: 0,
        };
        let score = notebook.play(plan)?;
        notebook.record("error", json!(score.error))?;
        if self.0 == "hindsight" {
            notebook.seal("error", json!(score.error))?;
        }
        let row = vec![json!(score.pass); if self.0 == "shape" { 2 } else { 1 }];
        let table =
            Table { title: "Episodes".into(), columns: vec!["pass".into()], rows: vec![row] };
        Ok(Findings {
            summary: "Done.".into(),
            values: [("pass".into(), json!(score.pass))].into(),
            tables: vec![table],
            ..Findings::default()
        })
    }
}
