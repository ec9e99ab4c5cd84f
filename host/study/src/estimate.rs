//! What a study would take, found without playing it.

use sealab_driver::Services;
use sealab_registry::Home;
use sealab_sdk::{Input, Result, frame_times};
use serde::Serialize;

use crate::{Design, Role};

#[derive(Default, Serialize)]
pub struct Estimate {
    pub worlds: usize,
    pub planned: usize,
    pub fits: usize,
    /// The most that are filmed, if no two episodes share one.
    pub clips: usize,
    /// The most that SAM can cost with one call for each of those.
    pub sam_usd: f64,
    pub model_usd: f64,
    /// Scientists that call models, but have no `model` option to price them by.
    pub unpriced: Vec<String>,
    pub max_usd: f64,
}

impl Design {
    pub fn estimate(&self, home: &Home) -> Result<Estimate> {
        let (plan, services) = (&self.plan, Services::open(&self.plugins(), home, 0.0.into())?);
        let (sittings, limits) = (plan.sittings(), plan.protocol.limits);
        let mut estimate =
            Estimate { worlds: plan.worlds(), max_usd: self.max_usd, ..Estimate::default() };
        for &role in &plan.slots {
            let (sensor, input) = &self.sensors[plan.views[role.view()].sensor];
            let films = *input == Input::Frames && !matches!(role, Role::OwnFit { .. });
            let clips = if films { sittings * limits.experiments } else { 0 };
            estimate.clips += clips;
            estimate.sam_usd +=
                services.segmenting_cost(sensor, clips * frame_times(limits.seconds).len())?;
            let Role::Played { scientist, .. } = role else {
                estimate.fits += sittings;
                continue;
            };
            estimate.planned += sittings;
            let label = &plan.scientist(role).label;
            match self.scientists[scientist]
                .plugin()
                .map_or(Ok(Some(0.0)), |plugin| services.usual_cost(plugin))?
            {
                Some(usd) => estimate.model_usd += sittings as f64 * usd,
                None if !estimate.unpriced.contains(label) => estimate.unpriced.push(label.clone()),
                None => {}
            }
        }
        Ok(estimate)
    }
}
