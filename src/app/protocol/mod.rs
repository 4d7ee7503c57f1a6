//! What the console, the socket and the live program agree on: commands, completion, help and replies.

pub mod commands;
pub mod complete;
pub mod help;
mod reply;
pub mod tutorial;

pub use reply::Reply;
