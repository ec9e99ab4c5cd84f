//! Scenes like the built-in ones, with seeded motions through them.
#![allow(dead_code, reason = "each test and example uses its own share")]

use std::collections::BTreeMap;

use sealab_camera::{Camera, Film, Level, to_image};
use sealab_classical::Classical;
use sealab_sdk::{
    Anchor, Body, Clip, Coordinate, FRAME_RATE, Footage, Rail, Scene, Scenery, Seed, Sensed,
    Sensor, Series, Tether, Track, View,
};

/// Makes a shot from a seed.
pub type Staging = fn(u64) -> Shot;

pub const STAGINGS: [(&str, Staging); 3] =
    [("orbit", orbit), ("projectile", projectile), ("tethered_block", tethered_block)];

/// Where a body is at each time, in scene coordinates.
pub type Motion = Box<dyn Fn(f64) -> [f64; 2]>;

/// A scene, and how each of its moving bodies moves.
#[derive(Default)]
pub struct Shot {
    pub scene: Scene,
    pub motions: Vec<(String, Motion)>,
}

impl Shot {
    pub fn ball(
        mut self,
        name: &str,
        radius: f64,
        motion: impl Fn(f64) -> [f64; 2] + 'static,
    ) -> Self {
        let [x, y] = ["x", "y"].map(|axis| Coordinate::Observed(format!("{name}_{axis}")));
        let body = Body { x, y, radius: Some(radius), size: None, colour: None };
        self.scene.bodies.insert(name.into(), body);
        self.motions.push((name.into(), Box::new(motion)));
        self
    }

    pub fn planet(mut self) -> Self {
        let [x, y] = [320.0, 240.0].map(Coordinate::Fixed);
        let body = Body { x, y, radius: Some(26.0), size: None, colour: None };
        self.scene.bodies.insert("planet".into(), body);
        self
    }

    pub fn body(&mut self, name: &str) -> &mut Body {
        self.scene.bodies.get_mut(name).unwrap()
    }

    pub fn camera(&self, level: u8, seed: u64) -> Camera {
        Camera::new(&self.scene, Level::try_from(level).unwrap(), Seed::from(seed))
    }

    pub fn film<'a>(&self, camera: &'a Camera, frames: usize, seed: u64) -> Film<'a> {
        let times = camera.sample_times(frames);
        let mut path = Series::new();
        for (name, motion) in &self.motions {
            for (index, axis) in ["x", "y"].into_iter().enumerate() {
                let column = times.iter().map(|&time| motion(time)[index]).collect();
                path.insert(format!("{name}_{axis}"), column);
            }
        }
        camera.film(path, frames, Seed::from(seed).derive("noise"))
    }

    pub fn truth(&self, name: &str, frame: usize) -> [f64; 2] {
        let (_, motion) = self.motions.iter().find(|(body, _)| body == name).unwrap();
        motion(frame as f64 / FRAME_RATE)
    }

    pub fn track(&self, level: u8, frames: usize, seed: u64) -> BTreeMap<String, Track> {
        track(&mut self.film(&self.camera(level, seed), frames, seed))
    }

    /// Adds how one body's track compares with the truth.
    pub fn score(&self, name: &str, track: &Track, score: &mut Score) {
        for (frame, &border) in track.border.iter().flatten().enumerate() {
            let [x, y] = to_image(self.truth(name, frame));
            let in_view = (0.0..640.0).contains(&x) && (0.0..480.0).contains(&y);
            score.in_view += usize::from(in_view);
            if track.x[frame].is_finite() {
                score.found += usize::from(in_view);
                score.misses.extend((!border).then_some([track.x[frame] - x, track.y[frame] - y]));
                score.confidences.extend(
                    track.confidence.iter().filter(|_| !border).map(|column| column[frame]),
                );
            }
        }
    }
}

/// Tracks against the truth.
#[derive(Debug, Default)]
pub struct Score {
    /// Frames with the body's centre in the picture, hidden or not.
    pub in_view: usize,
    /// Those of them with a reading.
    pub found: usize,
    /// The error of each reading that has no border flag.
    pub misses: Vec<[f64; 2]>,
    /// One for each miss, if the sensor gives any.
    pub confidences: Vec<f64>,
}

impl Score {
    pub fn share_found(&self) -> f64 {
        self.found as f64 / self.in_view as f64
    }

    pub fn rms(&self) -> f64 {
        self.mean(|[x, y]| x * x + y * y).sqrt()
    }

    /// The length of the mean error.
    pub fn bias(&self) -> f64 {
        self.mean(|[x, _]| x).hypot(self.mean(|[_, y]| y))
    }

    pub fn worst(&self) -> f64 {
        self.lengths().into_iter().fold(0.0, f64::max)
    }

    pub fn median(&self) -> f64 {
        let mut lengths = self.lengths();
        lengths.sort_by(f64::total_cmp);
        lengths.get(lengths.len() / 2).copied().unwrap_or(f64::NAN)
    }

    /// The rank correlation of confidence with error.
    pub fn spearman(&self) -> f64 {
        let ranks = |values: &[f64]| {
            let mut sorted = values.to_vec();
            sorted.sort_by(f64::total_cmp);
            let middle = 0.5 * values.len() as f64;
            Vec::from_iter(
                values
                    .iter()
                    .map(|value| sorted.partition_point(|other| other < value) as f64 - middle),
            )
        };
        let (a, b) = (ranks(&self.confidences), ranks(&self.lengths()));
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt()
    }

    fn lengths(&self) -> Vec<f64> {
        self.misses.iter().map(|[x, y]| x.hypot(*y)).collect()
    }

    fn mean(&self, of: impl Fn([f64; 2]) -> f64) -> f64 {
        self.misses.iter().copied().map(of).sum::<f64>() / self.misses.len() as f64
    }
}

pub fn track(film: &mut Film) -> BTreeMap<String, Track> {
    track_with(&Classical, film.clip(), film)
}

pub fn track_with(
    sensor: &dyn Sensor,
    clip: Clip,
    footage: &mut dyn Footage,
) -> BTreeMap<String, Track> {
    match sensor.sense(View::Frames(clip), footage).unwrap() {
        Sensed::Tracks(tracks) => tracks,
        Sensed::Readings(_) => panic!("expected tracks"),
    }
}

pub fn rgb(film: &mut Film, frame: usize) -> Vec<u8> {
    film.frames(frame..frame + 1).unwrap()[0].rgb().to_vec()
}

/// A marble that circles the planet, escapes, or crashes and rests.
pub fn orbit(seed: u64) -> Shot {
    let mut random = Seed::from(seed).derive("orbit").random();
    let (start, speed) = (random.uniform(60.0, 200.0), random.uniform(40.0, 240.0));
    let (angle, circular) = (random.uniform(0.8, 2.4), random.uniform(90.0, 160.0));
    let motion = integrate([320.0 + start, 240.0], speed, angle, move |[x, y], _| {
        let (dx, dy) = (x - 320.0, y - 240.0);
        let r = dx.hypot(dy);
        (r > 37.0).then(|| [dx, dy].map(|d| -120.0 * circular * circular * d / r.powi(3)))
    });
    Shot::default().planet().ball("marble", 11.0, motion)
}

pub fn projectile(seed: u64) -> Shot {
    let mut random = Seed::from(seed).derive("projectile").random();
    let (speed, angle) = (random.uniform(250.0, 700.0), random.uniform(0.4, 1.4));
    let (gravity, terminal) = (random.uniform(120.0, 520.0), random.uniform(250.0, 600.0));
    let motion = integrate([40.0, 40.0], speed, angle, move |_, [vx, vy]| {
        let drag = gravity * vx.hypot(vy) / (terminal * terminal);
        Some([-drag * vx, -gravity - drag * vy])
    });
    Shot::default().ball("ball", 13.0, motion)
}

pub fn tethered_block(seed: u64) -> Shot {
    let mut random = Seed::from(seed).derive("block").random();
    let amplitude = random.uniform(60.0, 210.0) * [-1.0, 1.0][random.index(2)];
    let (rate, friction) = (random.uniform(2.0, 10.0), random.uniform(0.0, 60.0));
    let motion = move |t: f64| {
        let swing = (1.0 - friction * t / amplitude.abs()).max(0.0);
        [320.0 + amplitude * swing * (rate * t).cos(), 240.0]
    };
    let mut shot = Shot::default().ball("block", 0.0, motion);
    let block = shot.body("block");
    (block.y, block.radius, block.size) = (Coordinate::Fixed(240.0), None, Some([40.0, 28.0]));
    shot.scene.scenery = Scenery {
        rails: vec![Rail { from: [40.0, 240.0], to: [600.0, 240.0] }],
        tethers: vec![Tether {
            from: Anchor::Body("block".into()),
            to: Anchor::Post([320.0, 330.0]),
        }],
        ..Scenery::default()
    };
    shot
}

/// Six seconds under an acceleration, which is `None` where the body stops dead.
fn integrate(
    mut position: [f64; 2],
    speed: f64,
    angle: f64,
    acceleration: impl Fn([f64; 2], [f64; 2]) -> Option<[f64; 2]>,
) -> impl Fn(f64) -> [f64; 2] {
    // A whole number of steps to each exposure, at every level.
    const RATE: f64 = 105.0 * FRAME_RATE;
    let mut velocity = [speed * angle.cos(), speed * angle.sin()];
    let mut path = vec![position];
    for _ in 0..6 * RATE as usize {
        if let Some(acceleration) = acceleration(position, velocity) {
            velocity = [0, 1].map(|axis| velocity[axis] + acceleration[axis] / RATE);
            position = [0, 1].map(|axis| position[axis] + velocity[axis] / RATE);
        }
        path.push(position);
    }
    move |time| path[(time * RATE).round() as usize]
}
