//! The statistics of reports. They follow numpy and scipy, and are NaN where there are no data.

mod bootstrap;
mod number;
mod ranks;

pub use bootstrap::{Bootstrap, Estimate};
pub use number::{percent, rounded};
pub use ranks::spearman;

/// Fewer worlds than this decide nothing. With five, a median's interval is their whole range.
pub const FEWEST_WORLDS: usize = 6;

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    percentile(&mut Vec::from_iter(values), 0.5)
}

/// Interpolates between neighbours, and leaves the values in another order.
pub fn percentile(values: &mut [f64], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    let place = share * last as f64;
    let (_, &mut below, above) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
    let above = above.iter().copied().reduce(f64::min).unwrap_or(below);
    below + place.fract() * (above - below)
}

/// The chance that some of `k` tries passes, from `passes` in `tries` without bias (Chen et al., 2021).
pub fn pass_at(k: usize, passes: usize, tries: usize) -> f64 {
    let all_fail =
        (0..k).map(|drawn| (tries - passes).saturating_sub(drawn) as f64 / (tries - drawn) as f64);
    1.0 - all_fail.product::<f64>()
}

/// Always finite. Leaving out the cases in which the divisor is 0 would favour one side.
pub fn ratio(above: f64, below: f64) -> f64 {
    if above == below { 1.0 } else { (above / below).clamp(-1e100, 1e100) }
}
