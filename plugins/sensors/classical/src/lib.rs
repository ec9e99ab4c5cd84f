//! The `classical` sensor: median background subtraction, from pixels and prompts alone.

mod background;
mod follow;
mod learn;
mod target;

use sealab_imaging::Reel;
use sealab_sdk::{Footage, Input, Result, Sensed, Sensor, SensorCard, View};

use crate::background::Background;
use crate::follow::Followers;
use crate::target::Target;

/// Tracks each moving body as the centroid of what differs from the background in its colour.
#[derive(Clone, Copy, Debug, Default)]
pub struct Classical;

impl Sensor for Classical {
    fn describe(&self) -> Result<SensorCard> {
        let reports = "The centre of each moving body in each video frame, found by background \
            subtraction. Frames in which it is hidden or out of view are gaps, and those in which \
            the edge of the picture cuts it are flagged.";
        Ok(SensorCard { input: Input::Frames, reports: reports.into() })
    }

    fn sense(&self, view: View, footage: &mut dyn Footage) -> Result<Sensed> {
        let clip = view.clip()?;
        let prompts: Vec<_> = clip.prompts.iter().filter(|prompt| prompt.moves).collect();
        if prompts.is_empty() {
            return Ok(Sensed::Tracks(Default::default()));
        }
        let mut reel = Reel::open(&clip, footage)?;
        let mut background = Background::median(reel.samples());
        let targets = Target::learn_all(&prompts, &mut reel, &background)?;
        background.remove(&targets, reel.samples());

        let mut followers = Followers::new(&targets, prompts.len() - targets.len());
        let mut previous = None;
        for index in 0..clip.times.len() {
            let image = reel.frame(index)?;
            // Noise never repeats, so a noisy frame that does shows an earlier time.
            if !(background.is_noisy() && previous.as_ref() == Some(&image)) {
                followers.watch(index, &background.compare(&image));
            }
            previous = Some(image);
        }
        let track = |body: &String| (body.clone(), followers.track(body, clip.times.len()));
        Ok(Sensed::Tracks(prompts.iter().map(|prompt| track(&prompt.body)).collect()))
    }
}

sealab_sdk::export!(Sensor, |_options| Ok(Classical));
