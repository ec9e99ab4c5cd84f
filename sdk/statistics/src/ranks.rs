//! Rank correlation.

/// Pairs with a gap are left out. NaN if either side never changes.
pub fn spearman(pairs: impl IntoIterator<Item = [f64; 2]>) -> f64 {
    let pairs =
        Vec::from_iter(pairs.into_iter().filter(|pair| pair.iter().all(|value| value.is_finite())));
    let [a, b] = [0, 1].map(|side| centred_ranks(pairs.iter().map(|pair| pair[side])));
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt()
}

/// Ties share their mean rank.
fn centred_ranks(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut order: Vec<(usize, f64)> = values.enumerate().collect();
    order.sort_unstable_by(|a, b| a.1.total_cmp(&b.1));
    let (mut ranks, mut below) = (vec![0.0; order.len()], 0);
    for tie in order.chunk_by(|a, b| a.1 == b.1) {
        let rank = (2 * below + tie.len()) as f64 / 2.0 - order.len() as f64 / 2.0;
        tie.iter().for_each(|(index, _)| ranks[*index] = rank);
        below += tie.len();
    }
    ranks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_share_a_rank_and_gaps_are_left_out() {
        // The ranks are 1, 2.5, 2.5, 4 and 4, 3, 1, 2.
        let pairs = [[1.0, 9.0], [2.0, 7.0], [2.0, 1.0], [5.0, 3.0], [f64::NAN, 0.0]];
        assert!((spearman(pairs) + 3.0 / 22.5f64.sqrt()).abs() < 1e-12);
        assert!(spearman([[1.0, 1.0], [1.0, 2.0]]).is_nan());
    }
}
