//! Real kubectl against `quorate-sim serve`. Run it with `make e2e ONLY=conformance`.
