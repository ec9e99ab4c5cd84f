//! What a study would take, found without playing it.

use sealab_driver::Services;
use sealab_episode::Tokens;
use sealab_registry::{Capability, Home};
use sealab_sdk::{Input, Result, frame_times};
use serde::Serialize;

use crate::{Design, Role};

const USUAL_SEGMENTER: &str = "sam-3.1";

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
            if let Some(gate) = services
                .gate
                .as_ref()
                .filter(|_| sensor.package.manifest.asks_for(Capability::Segment))
            {
                let model = gate.catalogue.segmenter(
                    sensor.options.get("model").map_or(USUAL_SEGMENTER, String::as_str),
                )?;
                let frames = frame_times(limits.seconds).len() as u64;
                estimate.sam_usd +=
                    clips as f64 * model.cost(&Tokens { frames, ..Tokens::default() });
            }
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
