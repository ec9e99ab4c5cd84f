//! `sealab instrument`.

use std::ops::RangeInclusive;
use std::process::ExitCode;

use sealab_camera::Level;
use sealab_driver::{LoadedUniverse, identity, usual_jobs};
use sealab_episode::{Identity, Usage};
use sealab_gate::Gate;
use sealab_instrument::{Figures, Subject, Trials};
use sealab_registry::{Kind, Plugin, Registry};
use sealab_sdk::protocol::{Call, NoHost};
use sealab_sdk::{Error, ErrorKind, Input, Result, SensorCard};
use serde::Serialize;

use super::budget::{Budget, usage};
use super::photos::OwnPhotos;
use super::worlds::seed_range;
use crate::output::{BOLD, DIM, Output, inert, note, percent};
use crate::progress::Progress;

const MAX_SECONDS: f64 = 60.0;
const MAX_WORLDS: u64 = 10_000;
const HEADINGS: &str = "level  match  error    95%  border   bias    lost  astray  autocorr  repeat  conf~error  conf~frame";

/// Measure a sensor's error against the truth.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sealab instrument --sensor tracker --sensor classical\n  \
    sealab instrument --sensor sam_conf --prompt noun,shape,box,point --camera 0,2\n  \
    sealab instrument projectile --background desk.jpg --sprite apple.png")]
pub struct Arguments {
    /// The universes whose motions are filmed.
    #[arg(default_values = ["orbit", "projectile", "tethered_block"])]
    universes: Vec<String>,
    /// Give it again to compare sensors on the same clips.
    #[arg(long, default_value = "tracker")]
    sensor: Vec<String>,
    /// The camera levels.
    #[arg(long, value_name = "LEVEL,...", default_value = "0,1,2,3", value_delimiter = ',', value_parser = super::camera_level)]
    camera: Vec<Level>,
    /// How each body is pointed out [default: box,point].
    #[arg(long, value_name = "KIND,...", value_delimiter = ',')]
    prompt: Vec<Cue>,
    /// One clip of each of these worlds, in each universe.
    #[arg(long, value_name = "A..B", default_value = "0..5", value_parser = seed_range)]
    seeds: RangeInclusive<u64>,
    /// The length of a clip.
    #[arg(long, default_value = "3", value_parser = super::positive)]
    seconds: f64,
    /// How often the first clip of each universe is read, each time afresh.
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..=100))]
    repeats: u32,
    #[command(flatten)]
    photos: OwnPhotos,
    /// Draws the worlds.
    #[arg(long, value_name = "TEXT", default_value = "instrument")]
    key: String,
    /// Clips at once [default: one for each core; 8 if they go to SAM].
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    #[command(flatten)]
    budget: Budget,
}

#[derive(Clone, Copy, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
enum Cue {
    Noun,
    Shape,
    Box,
    Point,
}

/// A sensor with one kind of prompt. One that reads the truth has none.
struct Entrant {
    sensor: Plugin,
    input: Input,
    prompt: Option<Cue>,
}

#[derive(Serialize)]
struct Row<'a> {
    sensor: &'a str,
    prompt: Option<Cue>,
    /// `None` for all levels together.
    camera: Option<u8>,
    #[serde(flatten)]
    figures: Figures,
    usage: Option<Usage>,
    plugin: &'a Identity,
}

impl Arguments {
    pub fn execute(self, registry: &Registry, output: &Output) -> Result<ExitCode> {
        let worlds = self.seeds.end() - self.seeds.start() + 1;
        if self.seconds > MAX_SECONDS || worlds > MAX_WORLDS {
            return Err(Error::invalid(format!(
                "it takes at most {MAX_WORLDS} seeds, and clips of {MAX_SECONDS} s"
            )));
        }
        let open = |name: &String| {
            let universe = LoadedUniverse::new(registry.open(Kind::Universe, name)?)?;
            if universe.blueprint.bodies.is_empty() {
                Err(universe.not_filmed())
            } else {
                Ok(universe)
            }
        };
        let universes = self.universes.iter().map(open).collect::<Result<Vec<_>>>()?;
        let photos = self.photos.read()?;
        let entrants = self.entrants(registry)?;
        let gate =
            self.budget.gate_for(entrants.iter().map(|entrant| &entrant.sensor), &registry.home)?;
        let progress = Progress::start(
            worlds * (universes.len() * self.camera.len() * entrants.len()) as u64,
        )?;
        let trials = Trials {
            universes: &universes,
            key: self.key.as_bytes(),
            seeds: self.seeds.clone(),
            seconds: self.seconds,
            takes: self.repeats,
            photos: &photos,
            gate: gate.as_ref(),
            jobs: self.jobs.map_or(usual_jobs(gate.is_some()), usize::from),
            watcher: &progress,
        };
        let mut spent = Usage::default();
        for entrant in &entrants {
            let halted = || gate.as_ref().and_then(Gate::halted).cloned();
            match self.measure(entrant, &trials, &progress, output) {
                Ok(usage) => spent += usage,
                // A sensor need not take a tap, unless its user asks for one.
                Err(error)
                    if error.kind == ErrorKind::Invalid
                        && self.prompt.is_empty()
                        && entrant.prompt == Some(Cue::Point) =>
                {
                    progress
                        .bar
                        .suspend(|| note(format!("no figures for a point: {}", error.message)));
                }
                Err(error) => return Err(halted().unwrap_or(error)),
            }
        }
        drop(progress);
        output.text(format!("{DIM}Errors are medians in pixels, and `repeat` is a variance. `conf~` is Spearman's correlation.{DIM:#}"))?;
        if let Some(gate) = &gate {
            output.text(format!(
                "SAM: {}; this run paid ${:.4}",
                usage(&spent),
                gate.paid().usd
            ))?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn entrants(&self, registry: &Registry) -> Result<Vec<Entrant>> {
        let cues = if self.prompt.is_empty() { &[Cue::Box, Cue::Point][..] } else { &self.prompt };
        let mut entrants = Vec::new();
        for name in &self.sensor {
            let sensor = registry.open(Kind::Sensor, name)?;
            let SensorCard { input, .. } = sensor.call(Call::Describe, &NoHost)?;
            // An option that already says how to prompt is not overruled.
            if input != Input::Frames
                || ["prompt", "words"].iter().any(|own| sensor.options.contains_key(*own))
            {
                entrants.push(Entrant { sensor, input, prompt: None });
                continue;
            }
            for &cue in cues {
                let mut options = sensor.options.clone();
                options.extend(
                    matches!(cue, Cue::Noun | Cue::Shape)
                        .then(|| ("prompt".into(), cue.name().into())),
                );
                let sensor = Plugin::open(sensor.package.clone(), options, registry)
                    .map_err(|error| error.hint("words go to a sensor as its option `prompt`; without that, use `--prompt box,point`"))?;
                entrants.push(Entrant { sensor, input, prompt: Some(cue) });
            }
        }
        Ok(entrants)
    }

    /// Prints a row for each level, and one for them all.
    fn measure(
        &self,
        entrant: &Entrant,
        trials: &Trials<'_>,
        progress: &Progress,
        output: &Output,
    ) -> Result<Usage> {
        let (&Entrant { ref sensor, input, prompt }, plugin) =
            (entrant, &identity(&entrant.sensor));
        let show = |camera: Option<u8>, figures, usage: Usage, is_first| {
            let usage = Some(usage).filter(|usage| usage.calls > 0);
            let row = Row { sensor: &plugin.name, prompt, camera, figures, usage, plugin };
            progress.bar.suspend(|| output.result(&row, || row.describe(is_first)))
        };
        let (mut all, mut spent) = (Vec::new(), Usage::default());
        for (index, &camera) in self.camera.iter().enumerate() {
            let subject =
                Subject { sensor, input, camera, gives_boxes: prompt != Some(Cue::Point) };
            let (traces, usage) = trials.run(subject, &|| progress.bar.inc(1))?;
            show(Some(camera.into()), Figures::of(&traces), usage, index == 0)?;
            all.extend(traces);
            spent += usage;
        }
        if self.camera.len() > 1 {
            show(None, Figures::of(&all), spent, false)?;
        }
        progress.bar.suspend(|| output.text("")).map(|()| spent)
    }
}

impl Cue {
    fn name(self) -> &'static str {
        ["noun", "shape", "box", "point"][self as usize]
    }
}

impl Row<'_> {
    fn describe(&self, with_heading: bool) -> String {
        let figures = &self.figures;
        let number = |value: f64| if value.is_nan() { "-".into() } else { format!("{value:.2}") };
        let line = format!(
            "{:>5} {:>6} {:>6} {:>6} {:>7} {:>6} {:>7} {:>7} {:>9} {:>7} {:>11} {:>11}",
            self.camera.map_or("all".into(), |level| level.to_string()),
            percent(figures.match_rate, 0),
            number(figures.interior_error),
            number(figures.interior_error_95),
            number(figures.border_error),
            number(figures.bias),
            percent(figures.lost, 1),
            percent(figures.astray, 1),
            number(figures.autocorrelation),
            number(figures.repeat_variance),
            number(figures.spearman_error),
            number(figures.spearman_frame),
        );
        if !with_heading {
            return line;
        }
        let prompt = self.prompt.map(|cue| format!(", from a {}", cue.name())).unwrap_or_default();
        let tag = if self.plugin.stand_in { " (a stand-in)" } else { "" };
        format!(
            "{BOLD}{}{BOLD:#}{tag}{prompt}\n{DIM}{HEADINGS}{DIM:#}\n{line}",
            inert(self.plugin.label())
        )
    }
}
