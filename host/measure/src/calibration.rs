//! Turns fitted values into SI values, whose errors include those of the ruler and the clock.

use sealab_statistics::rounded;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Quantity {
    pub value: f64,
    pub stderr: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    /// How many of the coordinates' units make a metre.
    PerMetre(f64),
    /// The metres from a pendulum's pivot to its centre of mass.
    Length(f64),
}

/// Errors are standard errors, as shares of the value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Calibration {
    pub scale: Option<Scale>,
    pub scale_error: f64,
    pub clock_error: f64,
}

impl Calibration {
    pub fn usual(scale: Option<Scale>) -> Self {
        let scale_error = match scale {
            // An object is seldom as far from the camera as the ruler is.
            Some(Scale::PerMetre(_)) => 0.03,
            Some(Scale::Length(_)) => 0.01,
            None => 0.0,
        };
        Self { scale, scale_error, clock_error: 0.001 }
    }

    pub(crate) fn time(&self, seconds: Quantity) -> Quantity {
        seconds.times(1.0, self.clock_error)
    }

    /// A length divided by a time to the power of `order`, in metres if they are known.
    pub(crate) fn rate(&self, fitted: Quantity, order: u8) -> Quantity {
        let timed = fitted.times(1.0, f64::from(order) * self.clock_error);
        match self.scale {
            Some(Scale::PerMetre(units)) => timed.times(1.0 / units, self.scale_error),
            Some(Scale::Length(_)) | None => timed,
        }
    }
}

impl Quantity {
    /// Its value, with as many digits as its error makes meaningful.
    pub fn digits(self) -> String {
        let digits = self.value.abs().log10().floor() - self.stderr.log10().floor() + 2.0;
        rounded(self.value, (digits as usize).clamp(2, 8))
    }

    /// That of the finding of this name, where lengths are in `length`.
    pub fn unit(name: &str, length: &str) -> String {
        match name {
            "acceleration" => format!("{length}/s²"),
            "speed" => format!("{length}/s"),
            "radius" => length.into(),
            _ => "s".into(),
        }
    }

    /// The product with a factor that has this relative error.
    pub(crate) fn times(self, factor: f64, error: f64) -> Self {
        Self { value: self.value * factor, stderr: self.stderr.hypot(self.value * error) * factor }
    }
}
