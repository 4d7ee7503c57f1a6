//! The data that the threads of the live program, the console and the socket exchange: commands,
//! messages, replies and status. Completion and help live here too, beside the table of commands.

pub mod actions;
pub mod commands;
pub mod complete;
pub mod help;
pub mod inspector_data;
pub mod messages;
mod reply;
pub mod status;
pub mod status_line;
pub mod terminal_picture;
pub mod tutorial;
pub mod windows;

pub use reply::Reply;
