//! The linear fields whose isolines are the rows.

use std::ops::RangeInclusive;

use glam::{DMat3, DVec2, DVec3, Vec3};

use crate::base::random;
use crate::engine::marks::hatching::layout::{
    Handover, HatchLayout, TileKey, generation_scale, power_of_two,
};
use crate::engine::marks::lod::MAX_HALVINGS;
use crate::engine::mesh::{Face, Mesh};

/// The main field serves until the cosine between it and the normal reaches this.
const POLE_COSINE: f64 = 0.88;
/// A shift, in rows of generation 0, that keeps isolines off the vertices of regular meshes.
const ROW_OFFSET: f64 = 0.372;

/// One of the two fields of one layer and generation.
pub struct RowField<'a> {
    /// The mesh at rest.
    pub mesh: &'a Mesh,
    pub layout: &'a HatchLayout,
    pub key: TileKey,
    pub is_main: bool,
    /// In the view: two axes in the planes of the rows, and the direction in which the field rises.
    pub axes: [DVec3; 3],
    /// The field is `gradient · position + offset`. It rises by 1 for each spacing.
    pub gradient: DVec3,
    offset: f64,
    /// See [`Handover::spread`].
    handover_spread: f32,
    /// The direction of the main field in the view.
    main_direction: DVec3,
    pub view_from_mesh: DMat3,
    view_from_normal: DMat3,
}

/// One isovalue of a field.
pub struct Row {
    pub value: f64,
    pub rank: f32,
    /// The usual length of its strokes, in points.
    pub length: f64,
    /// A factor on the magnifications at which its generation hands over. A row has the same in
    /// every generation.
    pub handover: f32,
    pub seed: u64,
}

/// Rounds down. Without SSE 4.1, `f64::floor` is a call into the C library.
#[inline]
pub fn floor(value: f64) -> i64 {
    let truncated = value as i64;
    truncated - i64::from(truncated as f64 > value)
}

#[inline]
pub fn ceil(value: f64) -> i64 {
    -floor(-value)
}

impl<'a> RowField<'a> {
    /// The main field and the second one.
    pub fn both(mesh: &'a Mesh, layout: &'a HatchLayout, key: TileKey) -> [Self; 2] {
        let generation = key.cell.generation;
        let view_from_mesh = layout.view_from_mesh(generation).as_dmat3();
        let view_from_normal = view_from_mesh.inverse().transpose();
        let degrees = layout.angle_degrees + layout.turn_degrees(key.layer);
        let along_strokes = DVec2::from_angle(f64::from(degrees).to_radians());
        let main_direction = along_strokes.perp().extend(0.0);

        let handover_spread = Handover::of(layout.lay).spread;
        let gradient_along =
            |axis: DVec3| view_from_mesh.transpose() * axis / f64::from(layout.spacing);
        let field = |is_main: bool, axes: [DVec3; 3]| Self {
            mesh,
            layout,
            key,
            is_main,
            axes,
            gradient: gradient_along(axes[2]),
            offset: ROW_OFFSET * f64::from(generation_scale(generation))
                + gradient_along(axes[2]).dot(layout.drift),
            handover_spread,
            main_direction,
            view_from_mesh,
            view_from_normal,
        };
        let main_axes = [along_strokes.extend(0.0), DVec3::Z, main_direction];
        [field(true, main_axes), field(false, DVec3::AXES)]
    }

    /// The shortest step along a surface with this unit normal that raises the field by 1.
    pub fn across(&self, normal: Vec3) -> Vec3 {
        let slope = self.gradient.reject_from_normalized(normal.as_dvec3());
        (slope * slope.length_squared().max(f64::EPSILON).recip()).as_vec3()
    }

    /// The logarithm of the rank of the row with this number.
    pub fn halvings(&self, number: i64) -> i32 {
        let halvings = number.trailing_zeros() as i32 - i32::from(self.key.doublings);
        halvings.min(MAX_HALVINGS as i32)
    }

    #[inline]
    pub fn value_at(&self, position: DVec3) -> f64 {
        self.gradient.dot(position) + self.offset
    }

    #[inline]
    pub fn values_at(&self, [a, b, c]: [DVec3; 3]) -> DVec3 {
        DVec3::new(self.value_at(a), self.value_at(b), self.value_at(c))
    }

    #[inline]
    pub fn corners_of(&self, face: Face) -> [DVec3; 3] {
        let [a, b, c] = self.mesh.topology.triangle(face);
        [a.as_dvec3(), b.as_dvec3(), c.as_dvec3()]
    }

    pub fn row(&self, number: i64) -> Row {
        let value = number as f64 * f64::from(self.key.lowest_rank());
        let rank = power_of_two(self.halvings(number));
        let generation = self.key.cell.generation;
        let in_generation_0 = value / f64::from(generation_scale(generation));
        let id = [
            self.key.layer.into(),
            self.is_main.into(),
            in_generation_0.to_bits(),
        ];
        let lasting_seed = id.into_iter().fold(0, random::mix);
        Row {
            value,
            rank,
            // Rows that come in close up get shorter strokes, to look the same there.
            length: f64::from(self.layout.length * rank.min(1.0).sqrt()),
            handover: (self.handover_spread * random::signed(lasting_seed, 0)).exp(),
            seed: random::mix(lasting_seed, generation as u64),
        }
    }

    /// The numbers of the rows whose values lie between two bounds.
    #[inline]
    pub fn rows_between(&self, low: f64, high: f64) -> RangeInclusive<i64> {
        let rows_per_unit = f64::from(power_of_two(self.key.doublings.into()));
        ceil(low * rows_per_unit)..=floor(high * rows_per_unit)
    }

    /// Which axis of its plane a row runs more nearly along, where the surface has this normal.
    pub fn nearest_axis(&self, normal: Vec3) -> usize {
        let normal = self.view_from_normal * normal.as_dvec3();
        usize::from(normal.dot(self.axes[0]).abs() > normal.dot(self.axes[1]).abs())
    }

    /// Whether [`Self::margin`] is negative. This needs no square root.
    #[inline]
    pub fn is_unused(&self, normal: Vec3) -> bool {
        let in_view = self.view_from_normal * normal.as_dvec3();
        let along = in_view.dot(self.main_direction);
        let is_at_pole = along * along > POLE_COSINE * POLE_COSINE * in_view.length_squared();
        is_at_pole == self.is_main
    }

    /// A signed margin that is positive where this field, and not the other, is in use.
    #[inline]
    pub fn margin(&self, normal: Vec3) -> f64 {
        let normal_in_view = (self.view_from_normal * normal.as_dvec3()).normalize_or_zero();
        let past_pole = normal_in_view.dot(self.main_direction).abs() - POLE_COSINE;
        if self.is_main { -past_pole } else { past_pole }
    }
}
