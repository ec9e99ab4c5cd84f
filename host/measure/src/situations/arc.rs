//! The arc that a bob swings along. A straight line is an arc with no curvature.

use nalgebra::Rotation2;

use crate::path::{Path, Point};
use crate::regression::regress;

#[derive(Clone, Copy)]
pub(super) struct Arc {
    /// The point from which distances along it count.
    pub origin: Point,
    /// The angle of its tangent there.
    pub tilt: f64,
    /// Never quite 0, so that it can divide.
    pub curve: f64,
}

impl Arc {
    /// `path` is in its own axes, so the arc bulges along the second.
    pub fn through(path: &Path) -> Self {
        let line = Self { origin: Point::zeros(), tilt: 0.0, curve: 1e-6 / path.extent() };
        let rows = path.points.iter().map(|p| ([1.0, p.x, p.norm_squared()], Point::x() * p.y));
        let Some(solution) = regress(rows) else { return line };
        // The circle v = c + b u + a (u² + v²).
        let [c, b, a] = solution.coefficients.map(|coefficient| coefficient.x);
        let root = (1.0 - 4.0 * a * c).sqrt();
        let arc = Self {
            origin: Point::new(0.0, 2.0 * c / (1.0 + root)),
            tilt: b.atan2(root),
            curve: 2.0 * a / root.hypot(b),
        };
        if arc.curve.abs() > line.curve { arc } else { line }
    }

    pub fn distance_to(&self, point: Point) -> f64 {
        let local = self.curve * (Rotation2::new(-self.tilt) * (point - self.origin));
        local.x.atan2(1.0 - local.y) / self.curve
    }

    /// The same arc, with its origin moved along it.
    pub fn moved(&self, distance: f64) -> Self {
        let angle = self.curve * distance;
        let local = Point::new(angle.sin(), 2.0 * (0.5 * angle).sin().powi(2)) / self.curve;
        let origin = self.origin + Rotation2::new(self.tilt) * local;
        Self { origin, tilt: self.tilt + angle, curve: self.curve }
    }
}
