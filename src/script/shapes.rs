//! The script functions that make shapes. They come from the table of shape calls.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rhai::{Array, Dynamic, Engine, FnPtr, Map, NativeCallContext};

use super::interpreter::RhaiResult;
use super::{arguments, errors, output, signals};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::engine::look::{
    ArgumentKind, LookNode, Number, SHAPE_CALLS, ShapeArgument, ShapeCall, ShapeCode, ShapeKind,
    Signal,
};
use crate::engine::mesh::MAX_CORNERS;

type CodeArgument = ShapeArgument<Number>;

pub fn register(engine: &mut Engine) {
    engine
        .register_type_with_name::<ShapeCode>("shape")
        .register_fn("to_string", |shape: ShapeCode| shape.to_string())
        .register_fn("to_debug", |shape: ShapeCode| shape.to_string());
    let most_arguments = SHAPE_CALLS
        .iter()
        .map(|call| call.arguments.len())
        .max()
        .unwrap_or(0);
    let names: BTreeSet<&str> = SHAPE_CALLS.iter().map(|call| call.name).collect();
    for name in names {
        // Every number of arguments is taken, so that a wrong one gets an error that shows the forms.
        for count in 0..=most_arguments {
            engine.register_raw_fn(
                name,
                vec![TypeId::of::<Dynamic>(); count],
                move |context, given| {
                    let given: Array = given
                        .iter()
                        .map(|argument| argument.flatten_clone())
                        .collect();
                    make_shape(&context, name, &given)
                },
            );
        }
    }
}

fn make_shape(context: &NativeCallContext, name: &str, given: &[Dynamic]) -> RhaiResult<ShapeCode> {
    let reader = ShapeArgumentReader { context };
    reader
        .call(name, given)
        .map_err(|error| errors::throw(error, context.call_position()))
}

/// Converts the values that a script passes to one call.
struct ShapeArgumentReader<'a> {
    context: &'a NativeCallContext<'a>,
}

impl ShapeArgumentReader<'_> {
    /// The shape that the first form of `name` which fits the arguments makes.
    fn call(&self, name: &str, given: &[Dynamic]) -> Result<ShapeCode> {
        let forms = SHAPE_CALLS.iter().filter(|call| call.name == name);
        for form in forms.clone().filter(|form| form.takes(given.len())) {
            if let Some(arguments) = self.arguments_for(form, given)? {
                return ShapeCode::new(form, arguments);
            }
        }
        let types: Vec<&str> = given.iter().map(errors::type_in_words).collect();
        let error = Diagnostic::error(format!("`{name}` does not take ({})", types.join(", ")));
        if given.first().is_some_and(Dynamic::is::<LookNode>) {
            return Err(error.hint(format!(
                "`{name}` works on a shape, inside `add`: add(\"s\", ball(1).at(0, 1, 0)); an object has `position`, `rotation` and `scale`"
            )));
        }
        let usages: Vec<String> = forms.map(ShapeCall::usage).collect();
        Err(error.hint(format!("write {}", usages.join(" or "))))
    }

    /// `None` if a value is of another type than `form` declares.
    fn arguments_for(
        &self,
        form: &ShapeCall,
        given: &[Dynamic],
    ) -> Result<Option<Vec<CodeArgument>>> {
        let convert = |(value, &(name, kind)): (&Dynamic, &(&str, ArgumentKind))| {
            self.argument(value, kind)
                .map_err(|error| error.within(form.describe_argument(name)))
        };
        given.iter().zip(form.arguments).map(convert).collect()
    }

    fn argument(&self, value: &Dynamic, kind: ArgumentKind) -> Result<Option<CodeArgument>> {
        let text = || value.clone().into_immutable_string().ok();
        let list = value.read_lock::<Array>();
        Ok(match (kind, list.as_deref()) {
            (ArgumentKind::Shape(kinds), Some(_)) if kinds == [ShapeKind::Curve] => Some(
                ShapeArgument::Shape(self.call("spline", std::slice::from_ref(value))?),
            ),
            (ArgumentKind::Shape(_), _) => value.clone().try_cast().map(ShapeArgument::Shape),
            (ArgumentKind::Shapes(_), Some(items)) if items.is_empty() => {
                return Err(Diagnostic::error("the list is empty"));
            }
            (ArgumentKind::Shapes(_), Some(items)) => {
                let shapes: Option<_> = items
                    .iter()
                    .map(|item| item.flatten_clone().try_cast())
                    .collect();
                Some(ShapeArgument::Shapes(shapes.ok_or_else(|| {
                    Diagnostic::error("the list may hold only shapes")
                })?))
            }
            (ArgumentKind::Point, Some(_)) => Some(ShapeArgument::Points(vec![self.point(value)?])),
            (ArgumentKind::Points, Some(items)) if items.len() < 2 => {
                return Err(Diagnostic::error("it needs at least two points"));
            }
            (ArgumentKind::Points, Some(items)) => Some(ShapeArgument::Points(
                items
                    .iter()
                    .map(|item| self.point(item))
                    .collect::<Result<_>>()?,
            )),
            (ArgumentKind::Faces, Some(items)) => Some(ShapeArgument::Faces(
                items.iter().map(to_face).collect::<Result<_>>()?,
            )),
            (
                ArgumentKind::Shapes(_)
                | ArgumentKind::Point
                | ArgumentKind::Points
                | ArgumentKind::Faces,
                None,
            ) => None,
            (ArgumentKind::Rules, _) => match value.read_lock::<Map>() {
                Some(map) => Some(ShapeArgument::Rules(to_rules(&map)?.into())),
                None => None,
            },
            (ArgumentKind::Word(words), _)
                if text().is_some_and(|word| !words.contains(&word.as_str())) =>
            {
                return Err(Diagnostic::error(format!("it must be one of {words:?}")));
            }
            (ArgumentKind::Text | ArgumentKind::Word(_), _) => {
                text().map(|it| ShapeArgument::Text(it.as_str().into()))
            }
            (ArgumentKind::File, _) => {
                text().map(|it| ShapeArgument::File(PathBuf::from(it.as_str())))
            }
            // A list steps on the beat, as it does in a setting.
            (_, Some(items)) => match items
                .iter()
                .map(signals::to_signal)
                .collect::<Option<Vec<_>>>()
            {
                Some(steps) if !steps.is_empty() => {
                    let signal = Signal::steps(steps, Signal::beat()).map_err(Diagnostic::error)?;
                    Some(ShapeArgument::Number(Number::Signal(signal)))
                }
                _ => None,
            },
            (_, None) => self.number(value)?.map(ShapeArgument::Number),
        })
    }

    fn number(&self, value: &Dynamic) -> Result<Option<Number>> {
        if !value.is::<FnPtr>() {
            return Ok(signals::to_signal(value).map(Number::Signal));
        }
        let sources = output::with_current(|output| Ok(output.sources.clone())).unwrap_or_default();
        let hint = "a closure runs once in each frame; for a number that varies over the shape, write a formula such as sin(6 * u)";
        arguments::to_number(value, self.context, &sources).map_err(|error| error.hint(hint))
    }

    /// A list of three numbers, or of two with a z of 0.
    fn point(&self, value: &Dynamic) -> Result<[Number; 3]> {
        let error = || {
            Diagnostic::error(format!(
                "a point must be [x, y, z] or [x, y], not {}",
                output::shortened(&value.to_string())
            ))
        };
        let list = value.read_lock::<Array>().ok_or_else(error)?;
        let read = |item: &Dynamic| self.number(item)?.ok_or_else(error);
        match &list[..] {
            [x, y] => Ok([read(x)?, read(y)?, Number::constant(0.0)]),
            [x, y, z] => Ok([read(x)?, read(y)?, read(z)?]),
            _ => Err(error()),
        }
    }
}

fn to_face(value: &Dynamic) -> Result<Vec<u32>> {
    let to_index = |item: &Dynamic| {
        let number = signals::to_constant(item)?;
        (f64::from(number as u32) == number).then_some(number as u32)
    };
    let list = value.read_lock::<Array>();
    let indices: Option<Vec<u32>> = list.and_then(|list| list.iter().map(to_index).collect());
    indices
        .filter(|it| (3..=MAX_CORNERS).contains(&it.len()))
        .ok_or_else(|| {
            let shown = output::shortened(&value.to_string());
            Diagnostic::error(format!(
                "a face must be a list of three or more numbers of vertices, not {shown}"
            ))
        })
}

fn to_rules(map: &Map) -> Result<BTreeMap<char, String>> {
    let mut rules = BTreeMap::new();
    for (name, replacement) in map {
        let (Ok(letter), Ok(replacement)) = (
            name.parse::<char>(),
            replacement.flatten_clone().into_string(),
        ) else {
            return Err(
                Diagnostic::error("each rule must replace one letter by a string")
                    .hint("for example #{ F: \"F[+F]F\" }"),
            );
        };
        rules.insert(letter, replacement);
    }
    Ok(rules)
}
