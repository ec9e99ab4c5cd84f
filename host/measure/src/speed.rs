//! How fast the object goes at each reading.

use sealab_sdk::Column;

use crate::Motion;

/// The most readings on each side from which a speed is taken.
const REACH: usize = 2;

impl Motion {
    /// The slope of a line through as many readings before each as after it. Where a neighbour is
    /// missing there is a gap, as a slope from one side would be that of another moment.
    pub fn speeds(&self) -> Column {
        let slope = |row: usize, reach: usize, column: &Column| {
            let rows = row.checked_sub(reach)?..=row + reach;
            let (times, places) = (self.times.get(rows.clone())?, column.get(rows)?);
            let middle = times.iter().sum::<f64>() / times.len() as f64;
            let rise: f64 = times
                .iter()
                .zip(places)
                .map(|(time, place)| (time - middle) * (place - places[0]))
                .sum();
            Some(rise / times.iter().map(|time| (time - middle).powi(2)).sum::<f64>())
        };
        let speed = |row: usize, reach: usize| {
            let squares = self
                .coordinates
                .iter()
                .map(|(_, column)| slope(row, reach, column).map(|own| own * own));
            squares.sum::<Option<f64>>().map(f64::sqrt).filter(|speed| speed.is_finite())
        };
        let widest =
            |row| (1..=REACH).rev().find_map(|reach| speed(row, reach)).unwrap_or(f64::NAN);
        (0..self.times.len()).map(widest).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_throw_has_its_exact_speeds_and_none_beside_a_gap() {
        let times = Vec::from_iter((0..10).map(|row| f64::from(row) / 10.0));
        let mut x: Column = times.iter().map(|time| 3.0 * time).collect();
        x[7] = f64::NAN;
        let coordinates = vec![
            ("x".into(), x),
            ("y".into(), times.iter().map(|time| 5.0 * time * time).collect()),
        ];
        let speeds =
            Motion { times, coordinates, confidence: None, distortion: 0.0, source: ().into() }
                .speeds();
        for (row, speed) in speeds.iter().enumerate() {
            match row {
                1..=5 => assert!((speed - (row as f64).hypot(3.0)).abs() < 1e-12),
                _ => assert!(speed.is_nan()),
            }
        }
    }
}
