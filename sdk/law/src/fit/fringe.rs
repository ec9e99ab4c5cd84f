//! The readings beside a spell of gaps, where a sensor is losing its object or finding it again.

/// The share that is left a row further from the gaps.
const FADING: f64 = 0.6;
const FAINTEST: f64 = 0.01;

/// 1 beside two or more gaps in a row, fading to 0. A lone gap is only a lost reading.
pub(super) fn fringe(column: &[f64]) -> Vec<f64> {
    let mut fringe = vec![0.0; column.len()];
    let mut sweep = |rows: &mut dyn Iterator<Item = usize>| {
        let (mut gaps, mut nearness) = (0, 0.0);
        for row in rows {
            if column[row].is_finite() {
                nearness = if gaps >= 2 { 1.0 } else { FADING * nearness };
                if nearness > FAINTEST {
                    fringe[row] = f64::max(fringe[row], nearness);
                }
                gaps = 0;
            } else {
                gaps += 1;
            }
        }
    };
    sweep(&mut (0..column.len()));
    sweep(&mut (0..column.len()).rev());
    fringe
}
