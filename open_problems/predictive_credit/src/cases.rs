//! The episodes that take part, each with its donor.

use std::collections::BTreeMap;

use sealab_sdk::{Archive, PastEpisode};
use serde::Serialize;

/// The scientist of a study's own fits, which is none of its entrants.
const FITTER: &str = "reference:full=true";

pub struct Case<'a> {
    pub episode: &'a PastEpisode,
    pub donor: &'a PastEpisode,
}

/// A scientist with a sensor at a camera level.
pub type Group<'a> = (&'a str, &'a str, Option<u8>);

#[derive(Serialize)]
pub struct LeftOut {
    pub scientist: String,
    pub sensor: String,
    pub reason: &'static str,
    pub episodes: usize,
}

pub fn group_of(episode: &PastEpisode) -> Group<'_> {
    (&episode.scientist, &episode.sensor, episode.camera)
}

/// In the order of their groups and then their worlds.
pub fn choose(archive: &Archive) -> (Vec<Case<'_>>, Vec<LeftOut>) {
    let mut episodes =
        Vec::from_iter(archive.episodes.iter().filter(|episode| episode.scientist != FITTER));
    episodes.sort_by_key(|episode| (&episode.world, &episode.id));
    let mut pools = BTreeMap::<_, Vec<&PastEpisode>>::new();
    for &episode in episodes.iter().filter(|episode| episode.sealed.is_some()) {
        for group in [Some(group_of(episode)), None] {
            pools.entry((&episode.universe, group)).or_default().push(episode);
        }
    }
    // The next world round the ring, whose order nobody chose. The same group's is preferred, as
    // then only the world differs.
    let donor = |episode: &PastEpisode| {
        [Some(group_of(episode)), None].into_iter().find_map(|group| {
            let pool = &pools[&(&episode.universe, group)];
            Some(pool[pool.partition_point(|other| other.world <= episode.world) % pool.len()])
                .filter(|donor| donor.world != episode.world)
        })
    };

    let (mut cases, mut counts) = (Vec::new(), BTreeMap::new());
    for &episode in &episodes {
        let reason = match episode {
            PastEpisode { forfeit: true, .. } => "forfeited, so there is nothing to transfer",
            PastEpisode { sealed: None, .. } => "sealed no law and no explanation",
            PastEpisode { is_installed: false, .. } => "its universe is not installed",
            _ => match donor(episode) {
                Some(donor) => {
                    cases.push(Case { episode, donor });
                    continue;
                }
                None => "no other world of its universe can be a donor",
            },
        };
        *counts.entry((&*episode.scientist, &*episode.sensor, reason)).or_default() += 1;
    }
    counts.extend(
        (archive.unfinished > 0)
            .then_some((("", "", "a fault, or a ledger that does not verify"), archive.unfinished)),
    );
    cases.sort_by_key(|case| group_of(case.episode));
    let left_out = counts.into_iter().map(|((scientist, sensor, reason), episodes)| LeftOut {
        scientist: scientist.into(),
        sensor: sensor.into(),
        reason,
        episodes,
    });
    (cases, left_out.collect())
}
