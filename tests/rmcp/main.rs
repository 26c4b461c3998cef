//! Tools on their way from rmcp.

mod half_moved;
mod router;
