//! Where values go along one side of a plot.

use sealab_statistics::rounded;

const TICKS: f64 = 4.0;
/// The most powers of ten that a logarithmic axis spans. What lies below is drawn at its foot.
const DECADES: f64 = 8.0;

#[derive(Clone)]
pub struct Axis {
    pub title: String,
    is_log: bool,
    /// In powers of ten, if it is logarithmic.
    ends: [f64; 2],
    pub(crate) ticks: Vec<(f64, String)>,
}

impl Axis {
    /// From a round number below these values to one above them.
    pub fn linear(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let [low, high] = extent(values);
        let rough = (high - low).max(1e-9 * high.abs()) / TICKS;
        let rough = if rough.is_normal() { rough } else { 1.0 };
        let unit = 10f64.powf(rough.log10().floor());
        let step = unit
            * [1.0, 2.0, 5.0].into_iter().find(|times| times * unit >= 0.8 * rough).unwrap_or(10.0);
        let (first, last) =
            ((low / step).floor(), (high / step).ceil().max((low / step).floor() + 1.0));
        let label = |value: f64| match step {
            1e-4..1e5 => format!("{value:.*}", (-step.log10().floor()).max(0.0) as usize),
            _ if value == 0.0 => "0".into(),
            _ => format!("{:e}", rounded(value, 3).parse().unwrap_or(value)),
        };
        let ticks = (0..=(last - first) as usize).map(|index| (first + index as f64) * step + 0.0);
        Self {
            title: title.into(),
            is_log: false,
            ends: [first * step, last * step],
            ticks: ticks.map(|value| (value, label(value))).collect(),
        }
    }

    /// Whole powers of ten around the positive ones of these values.
    pub fn log(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let [low, high] = extent(values.into_iter().map(f64::log10));
        let top = high.ceil();
        let foot = low.floor().clamp(top - DECADES, top - 1.0);
        let raised = |digit: char| {
            "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit.to_digit(10).unwrap_or(10) as usize).unwrap_or('⁻')
        };
        let tick = |power: i32| {
            (
                10f64.powi(power),
                format!("10{}", String::from_iter(power.to_string().chars().map(raised))),
            )
        };
        Self {
            title: title.into(),
            is_log: true,
            ends: [foot, top],
            ticks: (foot as i32..=top as i32).map(tick).collect(),
        }
    }

    /// The labels stand at 0, 1, 2 and so on.
    pub fn categories(title: &str, labels: impl IntoIterator<Item = String>) -> Self {
        let ticks = Vec::from_iter(
            labels.into_iter().enumerate().map(|(index, label)| (index as f64, label)),
        );
        Self { title: title.into(), is_log: false, ends: [-0.5, ticks.len() as f64 - 0.5], ticks }
    }

    pub fn reversed(self) -> Self {
        Self { ends: [self.ends[1], self.ends[0]], ..self }
    }

    /// From 0 to 1.
    pub(crate) fn share(&self, value: f64) -> f64 {
        let place = if self.is_log { value.max(f64::MIN_POSITIVE).log10() } else { value };
        ((place - self.ends[0]) / (self.ends[1] - self.ends[0])).clamp(0.0, 1.0)
    }
}

fn extent(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let finite = values.into_iter().filter(|value| value.abs() < 1e300).map(|value| [value; 2]);
    finite.reduce(|[low, high], [value, _]| [low.min(value), high.max(value)]).unwrap_or([0.0; 2])
}
