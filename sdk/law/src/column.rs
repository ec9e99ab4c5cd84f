//! A column of numbers with gaps.

use std::fmt;
use std::ops::{Deref, DerefMut};

use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Numbers in which NaN marks a gap. JSON spells a gap `null`.
#[derive(Clone, Debug, Default)]
pub struct Column(pub Vec<f64>);

impl Column {
    /// A column that is all gaps.
    pub fn gaps(rows: usize) -> Self {
        Self(vec![f64::NAN; rows])
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        rows.iter().map(|&row| self[row]).collect()
    }

    /// The values that are not gaps.
    pub fn present(&self) -> impl Iterator<Item = f64> + '_ {
        self.iter().copied().filter(|value| value.is_finite())
    }

    pub fn is_complete(&self) -> bool {
        self.iter().all(|value| value.is_finite())
    }

    /// The largest value less the smallest, or 0 when there is none.
    pub fn span(&self) -> f64 {
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        for value in self.present() {
            (low, high) =
                (if value < low { value } else { low }, if value > high { value } else { high });
        }
        (high - low).max(0.0)
    }
}

/// Gaps equal one another, so that equal readings compare equal.
impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        let same = |(a, b): (&f64, &f64)| a == b || (a.is_nan() && b.is_nan());
        self.len() == other.len() && self.iter().zip(other.iter()).all(same)
    }
}

impl Serialize for Column {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        in_bulk::serialize(self, serializer)
    }
}

/// Binary formats get a list of numbers as its bytes, which is many times quicker.
pub(crate) mod in_bulk {
    use super::{Column, Deserialize, Deserializer, Serialize, Serializer};

    const _: () =
        assert!(cfg!(target_endian = "little"), "numbers cross transports as little-endian bytes");

    pub fn serialize<S: Serializer>(numbers: &[f64], serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            numbers.serialize(serializer)
        } else {
            serializer.serialize_bytes(bytemuck::cast_slice(numbers))
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<f64>, D::Error> {
        Column::deserialize(deserializer).map(|column| column.0)
    }
}

impl<'de> Deserialize<'de> for Column {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ColumnVisitor)
    }
}

struct ColumnVisitor;

impl<'de> Visitor<'de> for ColumnVisitor {
    type Value = Column;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of numbers")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Column, A::Error> {
        let next = || list.next_element::<Option<f64>>().transpose();
        std::iter::from_fn(next).map(|value| Ok(value?.unwrap_or(f64::NAN))).collect()
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Column, E> {
        match bytes.as_chunks() {
            (numbers, []) => Ok(numbers.iter().map(|&number| f64::from_le_bytes(number)).collect()),
            _ => Err(E::invalid_length(bytes.len(), &"eight bytes for each number")),
        }
    }
}

impl Deref for Column {
    type Target = Vec<f64>;

    fn deref(&self) -> &Vec<f64> {
        &self.0
    }
}

impl DerefMut for Column {
    fn deref_mut(&mut self) -> &mut Vec<f64> {
        &mut self.0
    }
}

impl From<Vec<f64>> for Column {
    fn from(values: Vec<f64>) -> Self {
        Self(values)
    }
}

impl FromIterator<f64> for Column {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}
