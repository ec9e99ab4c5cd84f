//! The numbers of a study's episodes.
//!
//! A *world* is a seed of a universe, and a *sitting* one repeat of a world. Every sitting has the
//! same *slots*, and an episode is one slot of one sitting.

use std::fmt;
use std::str::FromStr;

use sealab_sdk::{Error, Result};

use crate::{Entrant, Protocol};

const MAX_EPISODES: usize = 2_000_000;
const MAX_WORLDS: usize = 200_000;
const MAX_SHARDS: usize = 10_000;

pub struct Plan {
    pub protocol: Protocol,
    /// The study's own, and then the oracle if only the fits need it.
    pub views: Vec<View>,
    /// How many of them the scientists play.
    pub played_views: usize,
    pub slots: Vec<Role>,
}

/// A sensor at a camera level. One to which the level does not matter has a single view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub sensor: usize,
    pub camera: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Played {
        view: usize,
        scientist: usize,
    },
    /// The fit of the readings of the slot before.
    OwnFit {
        view: usize,
    },
    /// The fit of the fixed design.
    FixedFit {
        view: usize,
    },
}

/// One of `count` parts of a study.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shard {
    index: usize,
    pub count: usize,
}

impl Plan {
    pub fn new(protocol: Protocol) -> Result<Self> {
        let views_of = |(sensor, entrant): (usize, &Entrant)| match entrant.uses_camera {
            true => Vec::from_iter(
                protocol.cameras.iter().map(|&level| View { sensor, camera: Some(level) }),
            ),
            false => vec![View { sensor, camera: None }],
        };
        let mut views = Vec::from_iter(protocol.sensors.iter().enumerate().flat_map(views_of));
        let (played_views, fits) = (views.len(), protocol.fitting.is_some());
        if fits && !protocol.sensors.iter().any(is_oracle) {
            views.push(View { sensor: protocol.sensors.len(), camera: None });
        }
        let cells = (0..played_views).flat_map(|view| {
            (0..protocol.scientists.len()).map(move |scientist| (view, scientist))
        });
        let slots = cells
            .flat_map(|(view, scientist)| {
                [Role::Played { view, scientist }]
                    .into_iter()
                    .chain(fits.then_some(Role::OwnFit { view }))
            })
            .chain((0..views.len()).filter(|_| fits).map(|view| Role::FixedFit { view }))
            .collect();
        let plan = Self { protocol, views, played_views, slots };
        if plan.worlds() > MAX_WORLDS
            || plan.sittings().saturating_mul(plan.slots.len()) > MAX_EPISODES
        {
            return Err(Error::invalid(format!(
                "a study has at most {MAX_WORLDS} worlds, and {MAX_EPISODES} episodes with its fits"
            ))
            .hint("lower `seeds`, or set `decompose = false`"));
        }
        Ok(plan)
    }

    pub fn worlds(&self) -> usize {
        self.protocol.universes.len() * self.protocol.seeds as usize
    }

    pub fn repeats(&self) -> usize {
        self.protocol.repeats as usize
    }

    pub fn sittings(&self) -> usize {
        self.worlds() * self.repeats()
    }

    /// With the fits.
    pub fn episodes(&self) -> usize {
        self.sittings() * self.slots.len()
    }

    /// The universe, the seed and the repeat. Universes take turns, so half a study is balanced.
    pub fn setting(&self, sitting: usize) -> (usize, u64, u32) {
        let (world, universes) = (sitting / self.repeats(), self.protocol.universes.len());
        (world % universes, (world / universes) as u64, (sitting % self.repeats()) as u32)
    }

    /// Its sitting and its slot.
    pub fn place(&self, episode: usize) -> (usize, usize) {
        (episode / self.slots.len(), episode % self.slots.len())
    }

    pub fn role(&self, episode: usize) -> Role {
        self.slots[self.place(episode).1]
    }

    pub fn played(&self, sitting: usize, view: usize, scientist: usize) -> usize {
        let width = 1 + usize::from(self.protocol.fitting.is_some());
        sitting * self.slots.len() + (view * self.protocol.scientists.len() + scientist) * width
    }

    pub fn own_fit(&self, played: usize) -> Option<usize> {
        self.protocol.fitting.as_ref().map(|_| played + 1)
    }

    pub fn fixed_fit(&self, sitting: usize, view: usize) -> Option<usize> {
        self.protocol
            .fitting
            .as_ref()
            .map(|_| (sitting + 1) * self.slots.len() - self.views.len() + view)
    }

    pub fn oracle(&self) -> Option<usize> {
        (0..self.views.len()).find(|&view| is_oracle(self.sensor(view)))
    }

    pub fn sensor(&self, view: usize) -> &Entrant {
        let mut sensors = self
            .protocol
            .sensors
            .iter()
            .chain(self.protocol.fitting.iter().map(|[oracle, _]| oracle));
        sensors.nth(self.views[view].sensor).expect("every view has a sensor")
    }

    /// Who plays in a slot.
    pub fn scientist(&self, role: Role) -> &Entrant {
        match (role, &self.protocol.fitting) {
            (Role::Played { scientist, .. }, _) => &self.protocol.scientists[scientist],
            (_, fitting) => &fitting.as_ref().expect("only a study with fits has their slots")[1],
        }
    }

    /// Each shard gets whole worlds, and a share of each universe.
    pub(crate) fn sittings_of(&self, shard: Shard) -> impl Iterator<Item = usize> + Clone + Send {
        (0..self.sittings()).filter(move |&sitting| {
            let (universe, seed, _) = self.setting(sitting);
            (universe * self.protocol.seeds as usize + seed as usize) % shard.count == shard.index
        })
    }
}

fn is_oracle(sensor: &Entrant) -> bool {
    sensor.identity.name == "oracle" && sensor.identity.transport == "builtin"
}

impl Role {
    pub fn view(self) -> usize {
        let (Self::Played { view, .. } | Self::OwnFit { view } | Self::FixedFit { view }) = self;
        view
    }
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };
}

impl FromStr for Shard {
    type Err = Error;

    /// Schedulers count from 0 or from 1, so the last is also the first.
    fn from_str(text: &str) -> Result<Self> {
        let parts = text.split_once('/').and_then(|(index, count)| {
            index.trim().parse::<usize>().ok().zip(count.trim().parse().ok())
        });
        match parts {
            Some((index, count @ 1..=MAX_SHARDS)) if index <= count => {
                Ok(Self { index: index % count, count })
            }
            _ => Err(Error::invalid(format!(
                "expected I/N, as in `0/3`, with I at most N and N at most {MAX_SHARDS}"
            ))),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-of-{}", self.index, self.count)
    }
}
