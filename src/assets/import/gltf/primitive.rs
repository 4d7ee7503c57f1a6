//! The attributes and indices of one primitive, whether plain or packed by Draco.

use draco_gltf::{
    DecodeLimits, DracoPrimitiveContract, DracoPrimitiveExtension, JsonValue, PackedGeometry,
};

use super::data::{Component, Data, Values};
use super::schema::{Draco, Primitive, Root, Whole};
use crate::assets::import::polygons::MAX_VERTICES;
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::mesh::MAX_TRIANGLES;

pub struct Streams<'a> {
    primitive: &'a Primitive,
    data: &'a Data<'a>,
    decoded: Option<PackedGeometry>,
}

/// Triangles, and the segments of lines.
type Elements = (Vec<[u32; 3]>, Vec<[u32; 2]>);

impl<'a> Streams<'a> {
    pub fn new(primitive: &'a Primitive, root: &Root, data: &'a Data) -> Result<Self> {
        let decoded = primitive
            .extensions
            .draco
            .as_ref()
            .map(|draco| decode(draco, primitive, root, data));
        Ok(Self {
            primitive,
            data,
            decoded: decoded.transpose().map_err(|error| error.within("Draco"))?,
        })
    }

    /// Each item must have one of `widths` numbers, and there must be `count` if that is given.
    pub fn attribute(
        &self,
        name: &str,
        widths: &[usize],
        count: Option<usize>,
    ) -> Result<Option<Values>> {
        let packed = self
            .decoded
            .iter()
            .flat_map(PackedGeometry::attributes)
            .find(|packed| packed.semantic() == name);
        let values = match (packed, self.primitive.attributes.get(name)) {
            (Some(packed), _) => Component::new(
                packed.component_type().to_gltf() as usize,
                packed.normalized(),
            )
            .map(|component| Values {
                numbers: component.numbers(packed.bytes()).collect(),
                width: packed.components().into(),
            }),
            (None, Some(&accessor)) => self.data.accessor(accessor),
            (None, None) => return Ok(None),
        };
        values
            .and_then(|values| checked(values, widths, count))
            .map(Some)
            .map_err(|error| error.within(name))
    }

    fn indices(&self, vertex_count: usize) -> Result<Vec<u32>> {
        let numbers: Vec<f64> = match (
            self.decoded.as_ref().and_then(PackedGeometry::indices),
            self.primitive.indices,
        ) {
            (Some(packed), _) => Component::new(packed.component_type().to_gltf() as usize, false)?
                .numbers(packed.bytes())
                .collect(),
            (None, Some(accessor)) => self.data.accessor(accessor)?.of_width(&[1])?.numbers,
            (None, None) => return Ok((0..vertex_count as u32).collect()),
        };
        match numbers
            .iter()
            .position(|index| !(0.0..vertex_count as f64).contains(index))
        {
            Some(at) => Err(Diagnostic::error(format!(
                "item {at}: there is no vertex {}: the primitive has {vertex_count}, counted from 0",
                numbers[at]
            ))),
            None => Ok(numbers.iter().map(|&index| index as u32).collect()),
        }
    }

    /// Points give nothing.
    pub fn elements(&self, vertex_count: usize) -> Result<Elements> {
        let indices = self
            .indices(vertex_count)
            .map_err(|error| error.within("indices"))?;
        let (mut triangles, mut wires) = Elements::default();
        let segments = indices.windows(2).map(|ends| [ends[0], ends[1]]);
        match self
            .primitive
            .mode
            .filter(|_| self.decoded.is_none())
            .unwrap_or(Whole(4))
            .0
        {
            0 => {}
            1 => wires.extend(indices.as_chunks::<2>().0),
            2 => wires.extend(segments.chain(indices.last().map(|&last| [last, indices[0]]))),
            3 => wires.extend(segments),
            4 => triangles.extend(indices.as_chunks::<3>().0),
            5 => triangles.extend(
                indices
                    .windows(3)
                    .enumerate()
                    .map(|(i, at)| [at[0], at[1 + i % 2], at[2 - i % 2]]),
            ),
            6 => triangles.extend(segments.skip(1).map(|[a, b]| [a, b, indices[0]])),
            mode => return Err(Diagnostic::error(format!("mode {mode} is none of glTF's"))),
        }
        Ok((triangles, wires))
    }
}

pub fn checked(values: Values, widths: &[usize], count: Option<usize>) -> Result<Values> {
    match (values.of_width(widths)?, count) {
        (values, Some(count)) if values.count() != count => Err(Diagnostic::error(format!(
            "it has {} items, and must have {count}",
            values.count()
        ))),
        (values, _) => values.finite(),
    }
}

fn decode(
    draco: &Draco,
    primitive: &Primitive,
    root: &Root,
    data: &Data,
) -> Result<PackedGeometry> {
    /// A stream may hold this many times what its accessors declare: encoders split vertices.
    const LEEWAY: usize = 4;
    let mut contract = DracoPrimitiveContract::new();
    let (mut points, mut numbers) = (0, 0);
    for (name, accessor) in &primitive.attributes {
        let accessor = accessor.of(&root.accessors, "accessors")?;
        contract = contract.with_attribute(name, accessor.count.0 as u64, accessor.normalized);
        (points, numbers) = (points.max(accessor.count.0), numbers + 3 * accessor.count.0);
    }
    let corners = primitive.indices.map_or(Ok(3 * points), |indices| {
        indices
            .of(&root.accessors, "accessors")
            .map(|it| it.count.0)
    })?;
    data.spend(numbers + corners)?;
    let limits = DecodeLimits::default()
        .with_max_points((LEEWAY * points).min(MAX_VERTICES) as u64)
        .with_max_faces((LEEWAY * corners / 3).min(MAX_TRIANGLES) as u64);
    let attributes = draco
        .attributes
        .iter()
        .map(|(name, id)| (name.clone(), JsonValue::from(id.0)));
    let extension = JsonValue::object([
        ("bufferView", JsonValue::from(draco.buffer_view.0)),
        ("attributes", JsonValue::Object(attributes.collect())),
    ]);
    let payload = data.view(draco.buffer_view)?;
    DracoPrimitiveExtension::from_json(&extension)
        .and_then(|extension| extension.decode(payload, &contract.with_limits(limits)))
        .map_err(|error| Diagnostic::error(error.to_string()))
}
