//! All that a plan needs of one video, with each measurement taken once.

use std::collections::BTreeMap;
use std::ops::Range;

use sealab_sdk::{
    Detection, Examination, Examined, Found, Operation, Result, Task, VideoCard, Work,
};

use crate::plan::{Need, Object, Plan};
use crate::routing::Bench;
use crate::subject::{Sightings, Subject};

/// Why a claim cannot be measured.
#[derive(Clone)]
pub enum Lack {
    Unknown(String),
    /// An instrument looked for one of its objects, which is not there.
    Absent(String),
    Crashed(String),
}

/// What an instrument found, from the frame `first` on.
#[derive(Clone)]
pub struct Reading {
    pub first: usize,
    pub found: Found,
}

pub struct Evidence<'a> {
    pub video: &'a VideoCard,
    pub plan: &'a Plan,
    readings: BTreeMap<Task, Result<Reading, Lack>>,
    subjects: BTreeMap<&'a str, Result<Subject, Lack>>,
    /// How many times each instrument went through the video.
    pub passes: BTreeMap<String, usize>,
}

impl<'a> Evidence<'a> {
    pub fn gather(bench: &mut Bench<'_>, video: &'a VideoCard, plan: &'a Plan) -> Result<Self> {
        let (mut tasks, mut paths) = (BTreeMap::new(), BTreeMap::new());
        for claim in &plan.claims {
            let frames = claim.frames(&video.times);
            for need in claim.needs().into_iter().filter(|_| !frames.is_empty()) {
                let task = match need {
                    Need::Path(name) => {
                        // Objects that are described alike are followed once.
                        let (name, object) = plan
                            .objects
                            .iter()
                            .find(|(_, own)| **own == plan.objects[name])
                            .expect("it is one");
                        widen(&mut paths, &**name, &frames);
                        object.task(Operation::Detect).filter(|_| object.tap.is_none())
                    }
                    Need::Of(name, operation) => plan.objects[name].task(operation),
                    Need::Task(task) => Some(task),
                };
                task.into_iter().for_each(|task| widen(&mut tasks, task, &frames));
            }
        }
        let mut evidence = Self {
            video,
            plan,
            readings: BTreeMap::new(),
            subjects: BTreeMap::new(),
            passes: BTreeMap::new(),
        };
        evidence.read(bench, tasks)?;
        evidence.follow(bench, paths).map(|()| evidence)
    }

    pub fn reading(&self, task: &Task) -> Result<&Reading, Lack> {
        self.readings[task].as_ref().map_err(Lack::clone)
    }

    pub fn reading_of(&self, name: &str, operation: Operation) -> Result<&Reading, Lack> {
        self.reading(&self.plan.objects[name].task(operation).expect("the plan was checked"))
    }

    pub fn subject(&self, name: &str) -> Result<&Subject, Lack> {
        let (_, subject) = self
            .subjects
            .iter()
            .find(|(own, _)| self.plan.objects[**own] == self.plan.objects[name])
            .expect("it was needed");
        subject.as_ref().map_err(Lack::clone)
    }

    pub fn subjects(&self) -> impl Iterator<Item = &Subject> {
        self.subjects.values().flatten()
    }

    fn read(&mut self, bench: &mut Bench<'_>, tasks: BTreeMap<Task, Range<usize>>) -> Result<()> {
        let (mut orders, mut routes) = (BTreeMap::new(), Vec::new());
        for (task, frames) in tasks {
            let route = bench.route(&task).map(|(card, routed)| (card.name.clone(), routed));
            route.iter().for_each(|order| widen(&mut orders, order.clone(), &frames));
            routes.push((task, route));
        }
        let examinations = orders.iter().map(|((sensor, task), frames)| {
            (sensor.clone(), frames.clone(), Work::Task(task.clone()))
        });
        let results = BTreeMap::from_iter(orders.keys().zip(self.run(bench, examinations)?));
        for (task, route) in routes {
            let reading = route.map_err(Lack::Unknown).and_then(|order| match &results[&order] {
                Examined::Found(found) => {
                    Ok(Reading { first: orders[&order].start, found: found.clone() })
                }
                other => Err(lack(other)),
            });
            self.readings.insert(task, reading);
        }
        Ok(())
    }

    fn follow(
        &mut self,
        bench: &mut Bench<'_>,
        paths: BTreeMap<&'a str, Range<usize>>,
    ) -> Result<()> {
        let (mut begun, tracker) = (Vec::new(), bench.instruments[0].name.clone());
        for (name, frames) in paths {
            match self.start(name, &self.plan.objects[name]) {
                Ok((first, ..)) if first + 1 >= frames.end => drop(self.subjects.insert(
                    name,
                    Err(Lack::Unknown(format!("`{name}` is pointed out too late to be followed"))),
                )),
                Ok((first, work, sightings)) => {
                    begun.push((name, first..frames.end, work, sightings))
                }
                Err(lack) => drop(self.subjects.insert(name, Err(lack))),
            }
        }
        let results = self.run(
            bench,
            begun
                .iter()
                .map(|(_, frames, work, _)| (tracker.clone(), frames.clone(), work.clone())),
        )?;
        for ((name, frames, _, sightings), examined) in begun.into_iter().zip(results) {
            let subject = match &examined {
                Examined::Track(track) => {
                    Ok(Subject::new(name, self.video, frames.start, track, sightings))
                }
                other => Err(lack(other)),
            };
            self.subjects.insert(name, subject);
        }
        Ok(())
    }

    /// The frame in which an object is pointed out to the tracker, and how.
    fn start(&self, name: &str, object: &Object) -> Result<(usize, Work, Option<Sightings>), Lack> {
        if let Some(point) = object.tap {
            return Ok((object.frame, Work::Follow { point, bounds: None }, None));
        }
        let sightings = Sightings::of(name, self.reading_of(name, Operation::Detect)?)?;
        let (frame, Detection { centre, bounds, .. }) = sightings.first_whole();
        let [width, height] = self.video.size.map(|side| side as f64 - 1.0);
        let margin = 0.25 * (bounds[2] - bounds[0]).min(bounds[3] - bounds[1]);
        let loose = [0, 1, 2, 3].map(|side| {
            (bounds[side] + if side < 2 { -margin } else { margin })
                .clamp(0.0, [width, height][side % 2])
        });
        let point = [centre[0].clamp(0.0, width), centre[1].clamp(0.0, height)];
        Ok((frame, Work::Follow { point, bounds: Some(loose) }, Some(sightings)))
    }

    fn run(
        &mut self,
        bench: &mut Bench<'_>,
        orders: impl Iterator<Item = (String, Range<usize>, Work)>,
    ) -> Result<Vec<Examined>> {
        let all = Vec::from_iter(orders.map(|(sensor, frames, work)| Examination {
            video: self.video.id.clone(),
            sensor,
            frames,
            work,
        }));
        all.iter().for_each(|own| *self.passes.entry(own.sensor.clone()).or_default() += 1);
        bench.examine(&all)
    }
}

impl Reading {
    pub fn detections(&self, frame: usize) -> &[Detection] {
        self.found.frames.get(frame - self.first).map_or(&[], |own| own)
    }

    pub fn count(&self, frame: usize) -> usize {
        self.found.counts.get(frame - self.first).copied().unwrap_or(self.detections(frame).len())
    }
}

fn widen<K: Ord>(scopes: &mut BTreeMap<K, Range<usize>>, key: K, frames: &Range<usize>) {
    let scope = scopes.entry(key).or_insert(frames.clone());
    *scope = scope.start.min(frames.start)..scope.end.max(frames.end);
}

fn lack(examined: &Examined) -> Lack {
    match examined {
        Examined::Abstained(reason) => Lack::Unknown(reason.clone()),
        Examined::Crashed(reason) => Lack::Crashed(reason.clone()),
        _ => Lack::Crashed("the instrument gave another kind of result".into()),
    }
}
