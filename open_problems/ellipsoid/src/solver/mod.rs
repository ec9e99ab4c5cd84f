//! Decides whether an ellipsoid about the origin passes through some points.
//!
//! After [`whitening`] the question is whether some positive definite S has u'Su = b for each unit
//! vector u. As those constraints have rank one, their Gram matrix is (UU')², taken entrywise.
//! [`splitting`] is quick on most instances, and [`interior`] is sure on the rest.

mod constraints;
mod interior;
mod splitting;
mod whitening;

use faer::{Col, Mat};

use crate::{Certificate, Points};
use whitening::Whitened;

/// A certificate for the whitened problem, which has yet to be checked.
enum Candidate {
    Matrix(Mat<f64>),
    Weights(Col<f64>),
}

pub struct Solution {
    /// `None` if neither answer could be certified.
    pub certificate: Option<Certificate>,
    /// Of the splitting.
    pub iterations: usize,
}

impl Solution {
    pub fn is_feasible(&self) -> Option<bool> {
        self.certificate.as_ref().map(|certificate| matches!(certificate, Certificate::Matrix(_)))
    }
}

pub fn solve(points: &Points) -> Solution {
    let checked = |certificate: Certificate| {
        Some(certificate).filter(|certificate| certificate.holds_for(points))
    };
    if let Some(origin) =
        points.each().position(|point| point.iter().all(|coordinate| *coordinate == 0.0))
    {
        let weights = (0..points.count()).map(|index| if index == origin { -1.0 } else { 0.0 });
        return Solution {
            certificate: checked(Certificate::Weights(weights.collect())),
            iterations: 0,
        };
    }
    let mut iterations = 0;
    let quickly = Whitened::quickly(points).and_then(|problem| {
        splitting::solve(&problem.constraints, &mut iterations, |candidate| {
            checked(problem.certificate(candidate))
        })
    });
    let certificate = quickly.or_else(|| {
        let problem = Whitened::surely(points)?;
        interior::solve(&problem.constraints, |candidate| checked(problem.certificate(candidate)))
    });
    Solution { certificate, iterations }
}

#[cfg(test)]
mod tests {
    use sealab_sdk::Seed;

    use super::*;

    fn verdict(dimension: usize, coordinates: &[f64]) -> Option<bool> {
        solve(&Points { dimension, coordinates: coordinates.into() }).is_feasible()
    }

    fn gaussian(count: usize, dimension: usize, seed: u64) -> Points {
        Points::gaussian(count, dimension, &mut Seed::from(seed).random())
    }

    #[test]
    fn both_methods_agree_near_the_threshold() {
        let mut fits = 0;
        for seed in 0..200 {
            let points = gaussian(52, 14, seed);
            let (solution, problem) = (solve(&points), Whitened::surely(&points).unwrap());
            let check = |candidate| {
                Some(problem.certificate(candidate)).filter(|own| own.holds_for(&points))
            };
            let surely = Solution {
                certificate: interior::solve(&problem.constraints, check),
                iterations: 0,
            };
            assert_eq!(solution.is_feasible(), surely.is_feasible(), "seed {seed}");
            fits += usize::from(solution.is_feasible().unwrap());
        }
        assert!((70..130).contains(&fits), "{fits}");
    }

    #[test]
    fn no_linear_map_and_no_repeat_changes_a_verdict() {
        for seed in 0..40 {
            let points = gaussian(18, 8, seed);
            let (expected, all) = (solve(&points).is_feasible(), &points.coordinates);
            let mirrored = Vec::from_iter(
                all.iter().chain(&all[..24]).copied().chain(all[..16].iter().map(|value| -value)),
            );
            let stretched = Vec::from_iter(
                all.iter()
                    .enumerate()
                    .map(|(index, value)| value * 10f64.powi(9 * (index % 8) as i32 - 30)),
            );
            let flat =
                Vec::from_iter(points.each().flat_map(|point| {
                    point.iter().copied().chain([0.0, point[0] - 2.0 * point[3]])
                }));
            assert_eq!(
                [verdict(8, &mirrored), verdict(8, &stretched), verdict(10, &flat)],
                [expected; 3],
                "seed {seed}"
            );
        }
    }

    #[test]
    fn degenerate_points_are_answered() {
        assert_eq!(verdict(9, &gaussian(3, 9, 0).coordinates), Some(true));
        assert_eq!(verdict(2, &[1.0, 2.0, 0.0, 0.0]), Some(false));
        assert_eq!(verdict(2, &[1.0, 2.0, 2.0, 4.0]), Some(false));
        assert_eq!(verdict(1, &[3.0, -3.0]), Some(true));
        let mut ellipse = Vec::from_iter(
            (0..500).flat_map(|step| [3.0 * f64::from(step).cos(), f64::from(step).sin()]),
        );
        assert_eq!(verdict(2, &ellipse), Some(true));
        ellipse[700] *= 1.001;
        assert_eq!(verdict(2, &ellipse), Some(false));
        assert_eq!(verdict(3, &gaussian(5000, 3, 0).coordinates), Some(false));
        // Only a pair of parallel lines passes through these, so neither answer has a margin.
        assert_ne!(verdict(2, &[1.0, 0.0, 1.0, 1.0, 1.0, 2.0]), Some(true));
    }
}
