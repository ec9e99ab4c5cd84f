//! Numbers as people read them.

/// A number to about `digits` significant digits.
pub fn rounded(value: f64, digits: usize) -> String {
    let places = digits - 1;
    match value.abs() {
        0.0 => "0".into(),
        size if size.is_nan() => "-".into(),
        size @ 1e-3..1e6 => {
            format!("{value:.*}", places.saturating_add_signed(-size.log10().floor() as isize))
        }
        _ => format!("{value:.places$e}"),
    }
}

pub fn percent(share: f64, places: usize) -> String {
    if share.is_nan() { "-".into() } else { format!("{:.places$}%", 100.0 * share) }
}
