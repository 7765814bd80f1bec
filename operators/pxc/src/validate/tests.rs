//! What is refused, adjusted and reported.
