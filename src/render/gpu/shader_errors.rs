//! Puts naga's validation errors in the words of WGSL.
//!
//! Some of naga's own messages print its data structures, and name expressions by their numbers.

use std::error::Error;

use wgpu::naga::common::wgsl::TypeContext;
use wgpu::naga::valid::{ExpressionError, FunctionError};
use wgpu::naga::{BinaryOperator, Module, TypeInner};

/// The message for the innermost `cause` of an error in `module`.
pub fn describe(cause: &(dyn Error + 'static), module: &Module) -> String {
    let types = module.to_ctx();
    if let Some(ExpressionError::InvalidBinaryOperandTypes {
        op,
        lhs_type,
        rhs_type,
        ..
    }) = cause.downcast_ref()
    {
        let name = |inner: &TypeInner| {
            let mut name = String::new();
            _ = types.write_type_inner(inner, &mut name);
            name
        };
        return format!(
            "`{}` cannot combine `{}` and `{}`",
            symbol(*op),
            name(lhs_type),
            name(rhs_type)
        );
    }
    match cause.downcast_ref() {
        Some(FunctionError::InvalidReturnType {
            expression: None,
            expected_ty: Some(expected),
        }) => {
            format!(
                "this function must end by returning a `{}`",
                types.type_to_string(*expected)
            )
        }
        Some(FunctionError::InvalidStoreTypes { .. }) => {
            "this value's type is not that of the variable".into()
        }
        _ => without_handles(&cause.to_string()),
    }
}

fn symbol(operator: BinaryOperator) -> &'static str {
    match operator {
        BinaryOperator::Add => "+",
        BinaryOperator::Subtract => "-",
        BinaryOperator::Multiply => "*",
        BinaryOperator::Divide => "/",
        BinaryOperator::Modulo => "%",
        BinaryOperator::Equal => "==",
        BinaryOperator::NotEqual => "!=",
        BinaryOperator::Less => "<",
        BinaryOperator::LessEqual => "<=",
        BinaryOperator::Greater => ">",
        BinaryOperator::GreaterEqual => ">=",
        BinaryOperator::And => "&",
        BinaryOperator::ExclusiveOr => "^",
        BinaryOperator::InclusiveOr => "|",
        BinaryOperator::LogicalAnd => "&&",
        BinaryOperator::LogicalOr => "||",
        BinaryOperator::ShiftLeft => "<<",
        BinaryOperator::ShiftRight => ">>",
    }
}

/// Replaces each number of an expression, such as `[12]`, by a word. The error points at that expression.
fn without_handles(message: &str) -> String {
    let is_handle = |word: &str| {
        let inner = word
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'));
        inner.is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let words = message
        .split(' ')
        .map(|word| if is_handle(word) { "here" } else { word });
    words.collect::<Vec<_>>().join(" ")
}
