//! Robust summaries of numbers with gaps.

/// A Gaussian's standard deviation over its median absolute value.
const SD_PER_MEDIAN: f64 = 1.4826;

/// The value that this share of the finite values lies below, or NaN if there is none.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let finite = values.into_iter().filter(|value| value.is_finite());
    sealab_sdk::quantile(finite, share).unwrap_or(f64::NAN)
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}

/// The standard deviation of misses about zero, whatever the outliers among them.
pub fn scatter(misses: impl IntoIterator<Item = f64>) -> f64 {
    SD_PER_MEDIAN * median(misses.into_iter().map(f64::abs))
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let finite = values.into_iter().filter(|value| value.is_finite());
    let (sum, count) = finite.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

pub fn deviation(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let centre = mean(values.clone());
    mean(values.map(|value| (value - centre) * (value - centre))).sqrt()
}

/// The weight of a miss of this many standard deviations: whole for noise, nearly none for a jump.
pub fn trust(miss: f64) -> f64 {
    if miss.is_finite() { 1.0 / (1.0 + (miss / 4.0).powi(4)) } else { 0.0 }
}

/// A number with one significant digit, or 1 in place of one that is not positive.
pub fn round_number(value: f64) -> f64 {
    let rounded = format!("{value:.0e}").parse::<f64>().ok();
    rounded.filter(|value| value.is_finite() && *value > 0.0).unwrap_or(1.0)
}
