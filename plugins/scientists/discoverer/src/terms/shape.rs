//! The numbers inside a term: exponents, scales, frequencies and centres.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Exponent,
    /// Positive, and moved by ratios.
    Scale,
    Frequency,
    Phase,
    Place,
    Ratio,
}

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub kind: Kind,
    pub value: f64,
    /// The change over which the term is roughly linear in it. Steps are counted in this unit.
    pub reach: f64,
    pub range: Option<[f64; 2]>,
    /// False while it is a point of a grid, not yet fitted.
    pub fitted: bool,
}

impl Shape {
    pub fn new(kind: Kind, value: f64, reach: f64) -> Self {
        Self { kind, value, reach, range: None, fitted: false }
    }

    pub fn within(self, low: f64, high: f64) -> Self {
        Self { range: Some([low, high]), ..self }
    }

    /// Its value after a step, even if that is out of range.
    pub fn after(&self, step: f64) -> f64 {
        match self.kind {
            Kind::Scale => self.value * (step * self.reach).exp(),
            _ => self.value + step * self.reach,
        }
    }

    pub fn set(&mut self, value: f64) {
        self.value = self.range.map_or(value, |[low, high]| value.clamp(low, high));
        self.fitted = true;
    }

    /// Its value in steps, rounded: the same for values that are alike.
    pub fn rung(&self) -> i64 {
        let place = if self.kind == Kind::Scale { self.value.ln() } else { self.value };
        (place / self.reach).round() as i64
    }

    /// What a constant of this kind is called in a law.
    pub fn stem(&self) -> &'static str {
        match self.kind {
            Kind::Exponent => "p",
            Kind::Scale => "s",
            Kind::Frequency => "w",
            Kind::Phase => "phase",
            Kind::Place => "c",
            Kind::Ratio => "q",
        }
    }
}
