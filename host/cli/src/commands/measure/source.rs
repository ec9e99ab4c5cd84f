//! Reads a motion from a video or a table.

use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches};
use sealab_analysis::{Role, Track, track};
use sealab_measure::Motion;
use sealab_registry::{Registry, digest_of_file};
use sealab_sdk::{Error, Result};
use serde_json::json;

use crate::commands::tables::Reading;
use crate::commands::video::{Following, is_video};
use crate::output::note;

/// The words for each unit of time, and its length in seconds.
const TIME_UNITS: [(&str, f64); 7] = [
    ("ns nanoseconds", 1e-9),
    ("us µs μs micros microseconds", 1e-6),
    ("ms msec millis milliseconds", 1e-3),
    ("min mins minutes", 60.0),
    ("h hr hours", 3600.0),
    ("day days", 86400.0),
    ("s sec secs second seconds", 1.0),
];

#[derive(Args)]
pub struct Source {
    // First, as each field takes its own values out of the matches.
    #[command(flatten)]
    typed: Typed,
    /// A video, or a table of times and one or two coordinates. `-` is a table on standard input.
    #[arg(value_name = "VIDEO_OR_TABLE")]
    file: PathBuf,
    /// The one or two columns of a table that are the position [default: all but the time].
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    observe: Vec<String>,
    #[command(flatten)]
    following: Following,
    #[command(flatten)]
    reading: Reading,
}

pub struct Read {
    pub motion: Motion,
    pub label: String,
    /// Which columns or which sensor gave the positions.
    pub how: String,
    /// What a length is in, if that is known.
    pub unit: Option<&'static str>,
    /// That of the object, in pixels.
    pub width: Option<f64>,
}

/// Which options were typed, so that those for the other kind of file are not ignored in silence.
struct Typed(ArgMatches);

impl Source {
    pub fn read(&self, registry: &Registry) -> Result<Read> {
        if is_video(&self.file) { self.video(registry) } else { self.table() }
    }

    fn video(&self, registry: &Registry) -> Result<Read> {
        self.typed.refuse::<Reading>("", "tables")?;
        if !self.observe.is_empty() {
            return Err(Error::invalid("`--observe` is only for tables"));
        }
        let (video, followed) = self.following.follow(&self.file, registry)?;
        let (how, width) =
            (format!("followed by `{}`", followed.sensor.name), followed.track.width);
        let motion = followed.into_motion(&video, self.typed.capture_rate())?;
        Ok(Read { motion, label: video.label, how, unit: Some("px"), width })
    }

    fn table(&self) -> Result<Read> {
        self.typed.refuse::<Following>(Typed::CAPTURE_RATE, "videos")?;
        let (table, rate) = (self.reading.read(&self.file)?, self.typed.capture_rate());
        let Track { times, coordinates, confidence, runs, columns } =
            track(&table, &self.observe, self.reading.gaps, rate)?;
        if runs > 1 {
            let (label, from) = (&table.label, times[0]);
            note(format!("{label}: of its {runs} runs, the longest is measured, from t = {from}"));
        }
        let titles = |role| {
            let used = columns.iter().filter(|column| column.role == role);
            Vec::from_iter(used.map(|c| if c.title.is_empty() { &*c.name } else { &*c.title }))
        };
        let (time, position) = (titles(Role::Time).concat(), titles(Role::Observed));
        let seconds = if rate.is_some() { 1.0 } else { seconds_in_unit(&time)? };
        if let [first, second] = position[..]
            && stated_unit(first).zip(stated_unit(second)).is_some_and(|(one, other)| one != other)
        {
            return Err(Error::invalid(format!("`{first}` and `{second}` differ in their units"))
                .hint("convert one, or choose the coordinates with `--observe`"));
        }
        let times = times.iter().map(|time| time * seconds).collect();
        let source = json!({
            "table": table.label,
            // A pipe can be read only once.
            "sha256": self.file.is_file().then(|| digest_of_file(&self.file)).transpose()?,
            "time": time,
            "coordinates": position,
            "capture_rate": rate,
        });
        let how = format!("`{}` against `{time}`", position.join("` and `"));
        let motion = Motion { times, coordinates, confidence, distortion: 0.0, source };
        Ok(Read { motion, label: table.label, how, unit: None, width: None })
    }
}

/// What a column's title has in brackets.
fn stated_unit(title: &str) -> Option<String> {
    Some(title.split(['(', ')', '[', ']']).nth(1)?.trim().to_lowercase())
}

fn seconds_in_unit(title: &str) -> Result<f64> {
    let words = Vec::from_iter(title.split(|c: char| !c.is_alphabetic()).map(str::to_lowercase));
    let is_named = |names: &str| names.split(' ').any(|name| words.iter().any(|word| word == name));
    let seconds = TIME_UNITS.into_iter().find(|(names, _)| is_named(names)).map(|(_, own)| own);
    match stated_unit(title) {
        Some(unit) if seconds.is_none() || unit.contains(char::is_numeric) => Err(Error::invalid(
            format!("`{title}` is in no known unit of time"),
        )
        .hint("convert it to ns, us, ms, s, min, h or days, or give frames a `--capture-rate`")),
        _ => Ok(seconds.unwrap_or(1.0)),
    }
}

impl Typed {
    const CAPTURE_RATE: &str = "capture_rate";

    fn capture_rate(&self) -> Option<f64> {
        self.0.get_one(Self::CAPTURE_RATE).copied()
    }

    /// Refuses every option of `Group` but `except`.
    fn refuse<Group: Args>(&self, except: &str, only_for: &str) -> Result<()> {
        let is_typed = |id: &str| self.0.value_source(id) == Some(ValueSource::CommandLine);
        let group = Group::augment_args(Command::new("measure"));
        let mut options = group.get_arguments().filter(|option| option.get_id() != except);
        match options.find(|option| is_typed(option.get_id().as_str())).and_then(|o| o.get_long()) {
            Some(name) => Err(Error::invalid(format!("`--{name}` is only for {only_for}"))
                .hint("a video is known by the ending of its name, such as `.mp4`")),
            None => Ok(()),
        }
    }
}

impl FromArgMatches for Typed {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(matches.clone()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.clone_from(matches);
        Ok(())
    }
}

impl Args for Typed {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
