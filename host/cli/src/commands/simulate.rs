//! `sealab simulate`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use sealab_camera::{Camera, Level, write_video};
use sealab_driver::LoadedUniverse;
use sealab_registry::{Kind, Registry};
use sealab_sdk::{Column, Error, Result, Seed, Series, Trial, Values, frame_times};

use super::photos::OwnPhotos;
use crate::files::new_file;
use crate::output::{Output, inert, write_failure};

const MAX_SECONDS: f64 = 3600.0;

/// Run a universe with values that you choose, and print its observables as CSV.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  sealab simulate orbit --form power --set r0=120,speed=125,angle=90,alpha=2\n  \
    sealab simulate tethered_block --set x0=180 --video block.mp4 --camera 2"
)]
pub struct Arguments {
    /// A registered name, or the path of a universe file.
    universe: String,
    /// The form of the law [default: the first by name].
    #[arg(long)]
    form: Option<String>,
    /// Controls and constants. The rest are at the middle of their ranges.
    #[arg(long, value_name = "NAME=V,...", value_delimiter = ',', value_parser = setting)]
    set: Vec<(String, f64)>,
    /// The length of the run, which is read 30 times a second.
    #[arg(long, default_value_t = 4.0, allow_negative_numbers = true)]
    seconds: f64,
    /// Also film the run to this new MP4 file. Needs ffmpeg.
    #[arg(long, value_name = "FILE.mp4", value_parser = |text: &str| new_file(text, "mp4"))]
    video: Option<PathBuf>,
    /// How degraded the film is, from 0 to 3.
    #[arg(long, value_name = "LEVEL", default_value = "0", value_parser = super::camera_level)]
    camera: Level,
    /// Varies the film's scenery and noise, and the law of a universe that composes its own.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    photos: OwnPhotos,
}

impl Arguments {
    pub fn execute(self, registry: &Registry, output: &Output) -> Result<ExitCode> {
        if !(self.seconds > 0.0 && self.seconds <= MAX_SECONDS) {
            return Err(Error::invalid(format!(
                "`--seconds` must be over 0 and at most {MAX_SECONDS}, not {}",
                self.seconds
            )));
        }
        let universe = LoadedUniverse::new(registry.open(Kind::Universe, &self.universe)?)?;
        let blueprint = &universe.blueprint;
        let chosen = self.form.as_ref().or(blueprint.forms.keys().next());
        let world = universe.world(&[], self.seed, chosen.map(String::as_str))?;
        let (form, ranges) = (&world.form, &world.true_form(blueprint)?.constants);
        let middles = ranges.iter().map(|(name, [low, high])| (name.clone(), 0.5 * (low + high)));
        // A composed form is known to be well posed only with the constants that came with it.
        let mut constants: Values =
            if blueprint.is_composed() { world.constants.clone() } else { middles.collect() };
        let mut controls: Values = blueprint
            .controls
            .iter()
            .map(|(name, control)| (name.clone(), control.at(0.5)))
            .collect();
        for (name, value) in &self.set {
            let unknown = || {
                Error::unknown(
                    "control or constant",
                    name,
                    blueprint.controls.keys().chain(ranges.keys()),
                )
            };
            *controls.get_mut(name).or(constants.get_mut(name)).ok_or_else(unknown)? = *value;
        }
        if blueprint.is_composed() {
            let values = constants.iter().map(|(name, value)| format!("{name}={value}"));
            let values = Vec::from_iter(values).join(",");
            anstream::eprintln!("{}", inert(format!("composed: --form {form} --set {values}")));
        }

        // A static universe has no time, so its one row begins with the controls.
        let (trial, leading): (Trial, Series) = if blueprint.is_static {
            let settings: Series =
                controls.into_iter().map(|(name, value)| (name, vec![value].into())).collect();
            (Trial::Static { settings: settings.clone() }, settings)
        } else {
            let times = frame_times(self.seconds);
            (Trial::Timed { controls, times: times.clone() }, [("t".into(), times.into())].into())
        };
        let run = universe.run(form, &constants, trial.clone())?;
        if let Some(path) = &self.video {
            let seed = Seed::from(self.seed);
            let camera = Camera::with_photos(
                &blueprint.scene(),
                self.camera,
                seed.derive("scenery"),
                &self.photos.read()?,
            );
            let mut film =
                universe.film(form, &constants, &trial, &camera, seed.derive("noise"))?;
            let clip = film.clip();
            write_video(&mut film, &clip, path)?;
        }

        let columns: Vec<(&String, &Column)> =
            leading.iter().chain(blueprint.observe.iter().map(|name| (name, &run[name]))).collect();
        print(&columns, output)?;
        let Some(row) =
            (0..trial.rows()).find(|&row| run.values().any(|column| !column[row].is_finite()))
        else {
            return Ok(ExitCode::SUCCESS);
        };
        let place = leading
            .get("t")
            .map_or("at these settings".into(), |times| format!("at t = {:.3}", times[row]));
        Err(Error::failed(format!(
            "the law diverges or is undefined {place}, so some cells are empty"
        )))
    }
}

fn print(columns: &[(&String, &Column)], output: &Output) -> Result<()> {
    if output.json {
        return output.result(&columns.iter().copied().collect::<BTreeMap<_, _>>(), String::new);
    }
    let mut table = csv::Writer::from_writer(Vec::new());
    let mut write = || {
        table.write_record(columns.iter().map(|(name, _)| name))?;
        let cells = |row: usize| {
            Vec::from_iter(
                columns
                    .iter()
                    .map(|(_, column)| Some(column[row]).filter(|value| value.is_finite())),
            )
        };
        (0..columns[0].1.len()).try_for_each(|row| table.serialize(cells(row)))
    };
    write().map_err(|cause| write_failure(cause.into()))?;
    let text = table.into_inner().map_err(|cause| write_failure(cause.into_error()))?;
    std::io::Write::write_all(&mut std::io::stdout(), &text).map_err(write_failure)
}

pub(super) fn setting(text: &str) -> Result<(String, f64)> {
    let parsed = text.split_once('=').and_then(|(name, value)| {
        Some((name.trim().to_owned(), value.trim().parse::<f64>().ok()?))
    });
    parsed
        .filter(|(_, value)| value.is_finite())
        .ok_or_else(|| Error::invalid("expected a name and a finite number, as in `speed=120.5`"))
}
