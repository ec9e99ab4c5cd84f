//! A study's file, with all its plugins opened.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sealab_driver::{LoadedUniverse, Player, Setup, identity};
use sealab_episode::Identity;
use sealab_gate::DEFAULT_RUN_CAP;
use sealab_registry::{Kind, Plugin, Registry, digest_of_file};
use sealab_sdk::protocol::{Call, NoHost};
use sealab_sdk::{Error, Input, Limits, Result, SensorCard};

use crate::file::StudyFile;
use crate::{Entrant, Plan, Protocol, Role};

const ORACLE: &str = "oracle";
const FITTER: &str = "reference:full=true";

pub struct Design {
    pub plan: Plan,
    /// It is no part of the protocol, so that a study can be resumed under a higher one.
    pub max_usd: f64,
    /// Where its agents' commands run.
    pub(crate) folder: PathBuf,
    /// The study's own, and then the oracle.
    pub(crate) sensors: Vec<(Arc<Plugin>, Input)>,
    pub(crate) scientists: Vec<Player>,
    /// For each universe and slot. They lack a key, a folder and services.
    pub(crate) setups: Vec<Vec<Setup>>,
}

impl Design {
    /// `reference` is the path of a study's file, or the name of one that comes with sealab.
    pub fn read(reference: &str, registry: &Registry) -> Result<Self> {
        let file = StudyFile::read(reference)?;
        let open = |kind, name: &str| registry.open_from(&file.folder, kind, name);
        let universe =
            |name: &String| LoadedUniverse::new(open(Kind::Universe, name)?).map(Arc::new);
        let universes = file.universes.iter().map(universe).collect::<Result<Vec<_>>>()?;
        let sensor = |name: &str| {
            let sensor = open(Kind::Sensor, name)?;
            let SensorCard { input, .. } = sensor.call(Call::Describe, &NoHost)?;
            Ok((Arc::new(sensor), input))
        };
        let sensors = file
            .sensors
            .iter()
            .map(String::as_str)
            .chain([ORACLE])
            .map(sensor)
            .collect::<Result<Vec<_>>>()?;
        let guests = file.agents.iter().map(|(name, agent)| {
            Ok(Player::Guest {
                name: name.clone(),
                python: agent.python.unwrap_or(true),
                assist: agent.assist,
            })
        });
        let plugins =
            file.scientists.iter().map(|name| open(Kind::Scientist, name).map(Player::from));
        let scientists = plugins.chain(guests).collect::<Result<Vec<_>>>()?;
        let fitter = Player::from(open(Kind::Scientist, FITTER)?);

        let of_sensor = |(label, (sensor, input)): (&String, &(Arc<Plugin>, Input))| Entrant {
            uses_camera: *input != Input::Truth,
            ..entrant(label, identity(sensor))
        };
        let of_scientist = |(label, player): (&String, &Player)| {
            let command = file.agents.get(label).and_then(|agent| agent.command.clone());
            let files = files_of(command.as_deref().unwrap_or_default(), &file.folder)
                .map_err(|error| error.within(format!("agent `{label}`")))?;
            Ok(Entrant { command, files, ..entrant(label, player.identity()) })
        };
        let fitting = [
            entrant(ORACLE, identity(&sensors[file.sensors.len()].0)),
            entrant(FITTER, fitter.identity()),
        ];
        let usual = Limits::default();
        let plan = Plan::new(Protocol {
            name: file.name.clone(),
            universes: file
                .universes
                .iter()
                .zip(&universes)
                .map(|(label, universe)| entrant(label, identity(&universe.plugin)))
                .collect(),
            sensors: file.sensors.iter().zip(&sensors).map(of_sensor).collect(),
            scientists: file
                .scientists
                .iter()
                .chain(file.agents.keys())
                .zip(&scientists)
                .map(of_scientist)
                .collect::<Result<_>>()?,
            fitting: file.decompose.unwrap_or(true).then_some(fitting),
            cameras: file.cameras.unwrap_or(vec![0]),
            seeds: file.seeds,
            repeats: file.repeats.unwrap_or(1),
            limits: Limits { time: file.time_limit.map_or(usual.time, f64::from), ..usual },
            hypotheses: file.hypotheses,
            key_sha256: String::new(),
        })?;

        let setup = |universe: &Arc<LoadedUniverse>, role: Role| {
            let view = plan.views[role.view()];
            let player = if let Role::Played { scientist, .. } = role {
                &scientists[scientist]
            } else {
                &fitter
            };
            let mut setup = Setup::new(
                universe.clone(),
                sensors[view.sensor].0.clone(),
                player.clone(),
                Vec::new(),
                PathBuf::new(),
            )?;
            (setup.camera, setup.limits) =
                (view.camera.unwrap_or(0).try_into()?, plan.protocol.limits);
            Ok(setup)
        };
        let setups = universes
            .iter()
            .map(|universe| plan.slots.iter().map(|&role| setup(universe, role)).collect());
        let setups = setups.collect::<Result<_>>()?;
        Ok(Self {
            plan,
            max_usd: file.max_usd.unwrap_or(DEFAULT_RUN_CAP),
            folder: file.folder,
            sensors,
            scientists,
            setups,
        })
    }

    /// Every sensor and scientist that is a plugin.
    pub(crate) fn plugins(&self) -> Vec<&Plugin> {
        let sensors = self.sensors.iter().map(|(sensor, _)| &**sensor);
        sensors.chain(self.scientists.iter().filter_map(Player::plugin)).collect()
    }
}

fn entrant(label: &str, identity: Identity) -> Entrant {
    Entrant {
        label: label.into(),
        identity,
        uses_camera: false,
        command: None,
        files: BTreeMap::new(),
    }
}

/// An installed program differs from machine to machine, so only its presence is checked.
fn files_of(command: &[String], folder: &Path) -> Result<BTreeMap<String, String>> {
    if let Some(program) = command.first() {
        let folder = std::path::absolute(folder.join(".")).unwrap_or_default();
        which::which_in(program, std::env::var_os("PATH"), folder)
            .map_err(|_| Error::invalid(format!("there is no program `{program}` to run")))?;
    }
    let own = command.iter().enumerate().filter(|(place, word)| {
        (*place > 0 || word.starts_with("./")) && folder.join(word).is_file()
    });
    own.map(|(_, word)| Ok((word.clone(), digest_of_file(&folder.join(word))?))).collect()
}
