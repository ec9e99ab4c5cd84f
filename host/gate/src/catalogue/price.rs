//! What tokens and frames cost.

use sealab_episode::Tokens;
use sealab_sdk::{Error, Result};
use serde::{Deserialize, Serialize};

use super::Model;

/// Those that charge for writing to their prompt cache ask these multiples of the input price:
/// as a rule, and to keep it for an hour.
const WRITING: [f64; 2] = [1.25, 2.0];

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    /// Of input that is read from the provider's cache. It is `input` if absent.
    pub cached: Option<f64>,
    pub output: f64,
    #[serde(default)]
    pub above: u64,
}

/// What a model that segments video charges.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FramePrice {
    /// US dollars for a thousand frames.
    pub thousand: f64,
    /// The fewest frames that a call is billed for.
    #[serde(default)]
    pub least: u64,
}

impl Model {
    pub fn cost(&self, tokens: &Tokens) -> f64 {
        let price = self.long_price.filter(|long| tokens.input > long.above).or(self.price);
        let of_frames =
            |FramePrice { thousand, least }| thousand * tokens.frames.max(least) as f64 / 1e3;
        price.map_or(0.0, |price| price.of(tokens))
            + self.frame_price.filter(|_| tokens.frames > 0).map_or(0.0, of_frames)
    }

    /// The most that a call within these numbers of tokens can cost.
    pub(crate) fn worst_cost(&self, input: u64, output: u64, may_keep_for_an_hour: bool) -> f64 {
        let all = Tokens { input, output, ..Tokens::default() };
        let written_for_an_hour = if may_keep_for_an_hour { input } else { 0 };
        let extremes = [
            Tokens { written: input, written_for_an_hour, ..all },
            Tokens { cached: input, ..all },
        ];
        let prices =
            self.price.iter().chain(self.long_price.iter().filter(|long| input > long.above));
        prices.flat_map(|price| extremes.map(|tokens| price.of(&tokens))).fold(0.0, f64::max)
    }

    pub(super) fn check_prices(&self) -> Result<()> {
        let rates = |price: &Price| [price.input, price.cached.unwrap_or(0.0), price.output];
        let rates = self.price.iter().chain(&self.long_price).flat_map(rates);
        let mut rates = rates.chain(self.frame_price.map(|price| price.thousand));
        match rates.all(|rate| rate >= 0.0 && rate.is_finite()) {
            true => Ok(()),
            false => Err(Error::invalid("a price must be a number of dollars, from 0 up")),
        }
    }
}

impl Price {
    fn of(&self, tokens: &Tokens) -> f64 {
        let input = tokens.input.saturating_sub(tokens.cached) as f64
            + (WRITING[0] - 1.0) * tokens.written as f64
            + (WRITING[1] - WRITING[0]) * tokens.written_for_an_hour as f64;
        let cached = tokens.cached as f64 * self.cached.unwrap_or(self.input);
        (input * self.input + cached + tokens.output as f64 * self.output) / 1e6
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn model() -> Model {
        let price = Price { input: 2.0, cached: Some(0.1), output: 10.0, above: 0 };
        let long = Price { input: 4.0, cached: Some(0.2), output: 15.0, above: 1000 };
        Model { price: Some(price), long_price: Some(long), ..Model::default() }
    }

    #[test]
    fn each_kind_of_token_has_its_rate() {
        let tokens = Tokens {
            input: 1000,
            cached: 500,
            written: 300,
            written_for_an_hour: 100,
            output: 50,
            frames: 0,
        };
        let by_hand = 200.0 * 2.0 + 500.0 * 0.1 + 200.0 * 2.5 + 100.0 * 4.0 + 50.0 * 10.0;
        assert!((model().cost(&tokens) * 1e6 - by_hand).abs() < 1e-6);
        let long = Tokens { input: 2000, output: 10, ..Tokens::default() };
        assert!((model().cost(&long) * 1e6 - 8150.0).abs() < 1e-6);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]
        #[test]
        fn no_call_costs_more_than_its_worst_case(parts in prop::array::uniform5(0..600u64), slack in 0..500u64) {
            let [plain, cached, briefly, written_for_an_hour, output] = parts;
            let written = briefly + written_for_an_hour;
            let tokens = Tokens { input: plain + cached + written, cached, written, written_for_an_hour, output, frames: 0 };
            prop_assert!(model().cost(&tokens) <= model().worst_cost(tokens.input + slack, output, true));
        }
    }
}
