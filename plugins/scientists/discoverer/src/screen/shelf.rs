//! Many terms with their columns, and what each would gain if it joined a sketch.

use super::regression::tangent_shapes;
use super::shortlist::Shortlist;
use super::{Regression, Sketch};
use crate::linear::{Basis, dot, inline_dot, vectorised};
use crate::terms::{Kind, Term};

/// Terms are turned into columns this many at a time, to bound the memory in use.
const AT_ONCE: usize = 24;
/// A column is no news if a smaller share of its square is new.
const DEPENDENT: f64 = 1e-12;
/// The step of a shape, in units of its reach, beyond which its derivative is not believed.
const MAX_STEP: f64 = 2.5;

pub struct Shelf {
    entries: Vec<Entry>,
}

struct Entry {
    term: Term,
    cost: f64,
    /// Its column and its derivatives, and their products with each other.
    columns: Vec<Vec<f64>>,
    products: Vec<f64>,
}

/// A sketch as a shelf sees it: the span of its columns, and what leaving out a term would open.
pub struct Span {
    /// The orthonormal vectors, and last the residuals.
    vectors: Vec<Vec<f64>>,
    /// One for each term, and a last one that leaves nothing out.
    pub openings: Vec<Opening>,
}

pub struct Opening {
    /// The directions that are lost with the term, in the span's coordinates, and the target along each.
    lost: Vec<(Vec<f64>, f64)>,
    pub squares: f64,
    pub cost: f64,
}

/// A term that would fill an opening, and the sum of squares that it promises.
pub struct Offer {
    pub opening: usize,
    pub term: Term,
    pub squares: f64,
    pub cost: f64,
}

impl Span {
    pub fn of(sketch: &Sketch, target: &[f64]) -> Self {
        let basis = Basis::of(sketch.columns.iter().flatten());
        let (coordinates, residuals) = basis.split(target);
        let (count, squares) = (coordinates.len(), dot(&residuals, &residuals));
        let padded = |column: &Vec<f64>| [&column[..], &vec![0.0; count - column.len()]].concat();
        let small: Vec<Vec<f64>> = basis.triangle.iter().map(padded).collect();
        let (mut openings, mut first) = (Vec::new(), 0);
        for (term, own) in sketch.terms.iter().zip(&sketch.columns) {
            let end = first + own.len();
            let mut reordered =
                Basis::of(small[..first].iter().chain(&small[end..]).chain(&small[first..end]));
            let lost = reordered.vectors.drain(count - own.len()..).map(|vector| {
                let along = dot(&vector, &coordinates);
                (vector, along)
            });
            let lost: Vec<(Vec<f64>, f64)> = lost.collect();
            let squares = squares + lost.iter().map(|(_, along)| along * along).sum::<f64>();
            openings.push(Opening { lost, squares, cost: sketch.cost - term.cost() });
            first = end;
        }
        openings.push(Opening { lost: Vec::new(), squares, cost: sketch.cost });
        Self { vectors: basis.vectors.into_iter().chain([residuals]).collect(), openings }
    }
}

impl Shelf {
    pub fn new(regression: &Regression<'_>, terms: Vec<Term>) -> Self {
        let columns: Vec<_> =
            terms.chunks(AT_ONCE).flat_map(|terms| regression.columns(terms)).collect();
        let entry = |(term, columns): (Term, Option<Vec<Vec<f64>>>)| {
            let columns = columns?;
            let products = columns.iter().flat_map(|a| columns.iter().map(|b| dot(a, b))).collect();
            Some(Entry { cost: term.cost(), term, columns, products })
        };
        Self { entries: terms.into_iter().zip(columns).filter_map(entry).collect() }
    }

    /// Offers each term for each of these openings.
    pub fn offer(&self, span: &Span, openings: &[usize], shortlist: &mut Shortlist<'_>) {
        let (width, mut along, mut system) = (span.vectors.len(), Vec::new(), System::default());
        let mut kept = System::default();
        for entry in &self.entries {
            project(&entry.columns, &span.vectors, &mut along);
            let rows = || along.chunks(width).map(|row| &row[..width - 1]);
            kept.matrix.clone_from(&entry.products);
            let overlaps = rows().flat_map(|a| {
                rows().map(move |b| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>())
            });
            kept.matrix.iter_mut().zip(overlaps).for_each(|(product, overlap)| *product -= overlap);
            kept.right.clear();
            kept.right.extend(along.chunks(width).map(|row| row[width - 1]));
            for &index in openings {
                let opening = &span.openings[index];
                let (cost, mut open) = (opening.cost + entry.cost, u32::MAX);
                while open & 1 == 1 {
                    system.reopen(&kept, opening, rows());
                    let squares =
                        (opening.squares - system.eliminate(&entry.products, open)).max(0.0);
                    if !shortlist.wants(squares, cost) {
                        break;
                    }
                    match entry.stepped(system.solution()) {
                        Ok(term) => {
                            shortlist.take(Offer { opening: index, term, squares, cost });
                            break;
                        }
                        Err(column) => open &= !(1 << column),
                    }
                }
            }
        }
    }
}

impl Entry {
    /// The term with its shapes moved as the coefficients of its columns ask, or else the column
    /// that asks too much.
    fn stepped(&self, coefficients: &[f64]) -> Result<Term, usize> {
        let steps: Vec<(usize, f64)> = tangent_shapes(&self.term)
            .zip(&coefficients[1..])
            .map(|((index, kind), &by)| match kind {
                // A wave's derivative by its phase is the wave a quarter turn on, so any turn is exact.
                Kind::Phase => {
                    let reach = self.term.shapes().nth(index).map_or(1.0, |shape| shape.reach);
                    (index, (by * reach / coefficients[0]).atan() / reach)
                }
                _ => (index, by / coefficients[0]),
            })
            .collect();
        let length = |column: &usize| steps[*column].1.abs();
        match (0..steps.len()).max_by(|a, b| length(a).total_cmp(&length(b))) {
            _ if coefficients[0] == 0.0 => return Err(0),
            Some(column) if length(&column) > MAX_STEP => return Err(column + 1),
            _ => {}
        }
        let mut term = self.term.clone();
        for (index, step) in steps {
            term.shapes_mut().skip(index).take(1).for_each(|shape| shape.set(shape.after(step)));
        }
        Ok(term)
    }
}

/// The normal equations of one entry, in the space that a sketch leaves to it.
#[derive(Default)]
struct System {
    matrix: Vec<f64>,
    right: Vec<f64>,
    scratch: Vec<f64>,
}

impl System {
    #[inline]
    fn reopen<'a>(
        &mut self,
        kept: &Self,
        opening: &Opening,
        rows: impl Iterator<Item = &'a [f64]> + Clone,
    ) {
        self.matrix.clone_from(&kept.matrix);
        self.right.clone_from(&kept.right);
        for (direction, target) in &opening.lost {
            self.scratch.clear();
            self.scratch.extend(
                rows.clone().map(|row| row.iter().zip(direction).map(|(a, b)| a * b).sum::<f64>()),
            );
            for ((row, right), own) in
                self.matrix.chunks_mut(self.scratch.len()).zip(&mut self.right).zip(&self.scratch)
            {
                *right += own * target;
                row.iter_mut()
                    .zip(&self.scratch)
                    .for_each(|(product, other)| *product += own * other);
            }
        }
    }

    /// Makes the system triangular in the columns whose bits are `open`, and gives their gain.
    #[inline]
    fn eliminate(&mut self, products: &[f64], open: u32) -> f64 {
        let (count, mut gain) = (self.right.len(), 0.0);
        for pivot in 0..count {
            let diagonal = self.matrix[pivot * (count + 1)];
            if open >> pivot & 1 == 0 || diagonal <= DEPENDENT * products[pivot * (count + 1)] {
                self.matrix[pivot * (count + 1)] = f64::INFINITY;
                continue;
            }
            gain += self.right[pivot] * self.right[pivot] / diagonal;
            for row in pivot + 1..count {
                let share = self.matrix[pivot * count + row] / diagonal;
                self.right[row] -= share * self.right[pivot];
                (row..count).for_each(|column| {
                    self.matrix[row * count + column] -= share * self.matrix[pivot * count + column]
                });
            }
        }
        gain
    }

    fn solution(&mut self) -> &[f64] {
        let count = self.right.len();
        for row in (0..count).rev() {
            let known: f64 = (row + 1..count)
                .map(|column| self.matrix[row * count + column] * self.right[column])
                .sum();
            self.right[row] = (self.right[row] - known) / self.matrix[row * (count + 1)];
        }
        &self.right
    }
}

vectorised! {
    fn project(columns: &[Vec<f64>], vectors: &[Vec<f64>], along: &mut Vec<f64>) {
        along.clear();
        for column in columns {
            for vector in vectors {
                along.push(inline_dot(column, vector));
            }
        }
    }
}
