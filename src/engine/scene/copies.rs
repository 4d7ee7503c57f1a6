//! Instancing: copies of one model in rows, rings and grids, or at places from code.

use std::f64::consts::TAU;

use std::sync::Arc;

use glam::{DAffine3, DVec3, dvec3};

use super::Model;
use crate::base::diagnostic::{Diagnostic, Result, Span};
use crate::engine::look::{self, Group, Look, LookNode, Moment, Name, ObjectShape};
use crate::engine::shapes::{self, MAX_MOVING_SIZE, PlaceMaker};

/// The most objects that copies may bring a scene to.
pub const MAX_OBJECTS: usize = 4096;

/// The parameter that sets each of a layout's counts.
const COUNT_PARAMS: [&str; 6] = ["row", "ring", "grid", "grid", "grid", "places"];

/// The numbers of a model's copies. They are fixed when the look is made, though spacings can move.
#[derive(Clone)]
pub struct CopyLayout {
    /// The number of copies in the row, in the ring, along each axis of the grid, and at the places.
    counts: [u32; 6],
    /// What makes the places, with the call that set them.
    places: Option<Arc<(PlaceMaker, Option<Span>)>>,
}

impl CopyLayout {
    /// Reads the layout of the object `name`. It fails if that has more than `max_copies`.
    pub fn new(
        name: &Name,
        model: &Model,
        look: &Look,
        start: Moment,
        max_copies: usize,
    ) -> Result<Self> {
        let look::Object {
            row,
            ring,
            grid,
            shape,
            ..
        } = look.read(Some(name), start);
        let node = LookNode::named(Group::Object, name);
        let setting = look.setting(&node.key("places"));
        let mut places = None;
        if let look::Value::Shape(code) = &setting.value {
            let maker = PlaceMaker::new(&shapes::surveys(code, start), model.shape_assets.clone());
            let maker = maker.map_err(|error| error.or_at(setting.span.as_ref()))?;
            places = Some(Arc::new((maker, setting.span.clone())));
        }
        let place_count = places.as_deref().map_or(1, |(maker, _)| maker.count());
        let counts = [
            row[0],
            ring[0],
            grid[0],
            grid[1],
            grid[2],
            place_count as f64,
        ]
        .map(f64::round);
        let error_at_count = |index: usize, message: String| {
            let key = node.key(COUNT_PARAMS[index]);
            Diagnostic::error(message).or_at(look.setting(&key).span.as_ref())
        };

        if let Some(index) = counts.iter().position(|&count| count < 1.0) {
            return Err(error_at_count(
                index,
                "there must be at least one copy".into(),
            ));
        }
        let total: f64 = counts.iter().product();
        if total > max_copies.max(1) as f64 {
            let largest = (0..counts.len())
                .max_by(|&a, &b| counts[a].total_cmp(&counts[b]))
                .unwrap_or_default();
            let message = format!(
                "{total} copies would take the scene past the limit of {MAX_OBJECTS} objects"
            );
            return Err(error_at_count(largest, message));
        }
        if let Some(ObjectShape::FromCode(shape)) = shape
            && shape.differs_by_copy()
            && total * model.parts[0].triangles as f64 > MAX_MOVING_SIZE as f64
        {
            let error = Diagnostic::error(format!(
                "this shape reads `index`, so each of its {total} copies has a mesh of its own, and together they may have at most {MAX_MOVING_SIZE} triangles"
            ));
            let error = error.hint("lower its `resolution`, or use `index` in the object's `scale` or `rotation` instead");
            return Err(error.or_at(look.setting(&node.key("shape")).span.as_ref()));
        }
        Ok(Self {
            counts: counts.map(|count| count as u32),
            places,
        })
    }

    /// The total number of copies.
    pub fn count(&self) -> u32 {
        self.counts.iter().product()
    }

    /// Whether there is one copy, which stays where the model is.
    pub fn is_single(&self) -> bool {
        self.count() == 1 && self.places.is_none()
    }

    /// Some of the positions that the places take over time.
    pub fn surveyed_positions(&self) -> &[DVec3] {
        self.places
            .as_deref()
            .map_or(&[], |(maker, _)| &maker.surveyed_positions)
    }

    /// The transform that moves an object to the place of the copy with this index. The copies in a
    /// ring turn about `centre`, which is the object's.
    pub fn transform(
        &self,
        index: u32,
        settings: &look::Object,
        centre: DVec3,
        moment: Moment,
    ) -> DAffine3 {
        // The index is a mixed-radix number, with a digit for each count.
        let mut remaining = index;
        let digits = self.counts.map(|count| {
            let digit = remaining % count;
            remaining /= count;
            f64::from(digit)
        });
        // Rows and grids are centred on the object's own position.
        let [along_row, _, right, down, back] =
            std::array::from_fn(|i| digits[i] - f64::from(self.counts[i] - 1) / 2.0);
        let [_, ring_count, ..] = self.counts;
        let [_, ring_index, ..] = digits;

        let row_spacing = settings.row[1];
        let ring_radius = if ring_count > 1 {
            settings.ring[1]
        } else {
            0.0
        };
        let grid_spacing = settings.grid[3];
        let in_row =
            DAffine3::from_translation(dvec3(along_row * row_spacing, 0.0, ring_radius) - centre);
        let in_ring = DAffine3::from_rotation_y(TAU * ring_index / f64::from(ring_count));
        let in_grid =
            DAffine3::from_translation(centre + grid_spacing * dvec3(right, -down, -back));
        let Some((maker, span)) = self.places.as_deref() else {
            return in_grid * in_ring * in_row;
        };
        let [.., place_index] = digits;
        let report =
            |error: Diagnostic| moment.errors.borrow_mut().push(error.or_at(span.as_ref()));
        maker.place(settings.places.as_ref(), place_index as usize, report)
            * in_grid
            * in_ring
            * in_row
    }
}
