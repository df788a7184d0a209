"""CPython in WebAssembly, with the standard library alone."""
