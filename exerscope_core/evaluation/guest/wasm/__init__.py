"""The guest in WebAssembly, which has the standard library and no system under it."""
