//! The law of an object that bounces off one wall, for a forecast of its next legs.

use crate::Situation;
use crate::fitted::{Fitted, Form, each_axis};
use crate::legs::Legs;
use crate::path::Path;
use crate::situations::flight::{ACCELERATION, START, VELOCITY};

/// Restitution changes with speed, so only the last few bounces tell of the next.
const RECENT: usize = 2;
/// The cosine of the angle within which two directions count as one.
const ALIGNED: f64 = 0.8;

/// `None` if there was no bounce.
pub(crate) fn law(legs: &Legs, path: &Path) -> Option<Fitted> {
    let impacts = legs.impacts();
    let last = impacts.last()?;
    let on_same_wall =
        impacts.iter().rev().take_while(|impact| impact.normal.dot(&last.normal) > ALIGNED);
    let first = &legs.legs[on_same_wall.take(RECENT).last()?.leg - 1];
    let from = path.times.partition_point(|time| *time < first.path.times[0]);
    let path = path.select(from..path.len());

    let situation = legs.situation();
    let coasts = situation == Situation::ConstantVelocity;
    let against = -legs.acceleration.normalize();
    let is_floor = !coasts && against.dot(&last.normal) > ALIGNED;
    let normal = if is_floor { against } else { last.normal };
    let is_turned = path.dimensions == 2 && !is_floor;
    let facing = match path.dimensions {
        1 => format!("nu = {:?}", normal.x),
        // A floor faces the force that brings the object back, whatever spin does to the blow.
        _ if is_floor => each_axis("n@ = -a@ / hypot(au, av)", &path),
        _ => "nu = cos(facing)\nnv = sin(facing)".into(),
    };
    let each = |template: &str, joint: &str| each_axis(template, &path).replace('\n', joint);
    let law = format!(
        "{}\n{facing}\nheight = {} - wall\nrise = {}\nwhen height < 0: {}",
        each(if coasts { "@'' = 0" } else { "@'' = a@" }, "\n"),
        each("n@ * @", " + "),
        each("n@ * @'", " + "),
        each("@ = @ - n@ * height, @' = @' - n@ * (1 + restitution) * min(rise, 0)", ", "),
    );
    let mut form = Form::new(situation, law, each_axis(START, &path))
        .vector("@0", first.start[0], &path)
        .vector(VELOCITY, first.start[1], &path)
        .guess("wall", last.place.dot(&normal))
        .positive("restitution", last.restitution.min(1.0), 1.0);
    if !coasts {
        form = form.vector(ACCELERATION, legs.acceleration, &path);
    }
    if is_turned {
        form = form.guess("facing", normal.y.atan2(normal.x));
    }
    form.fit(&path)
}
