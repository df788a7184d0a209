"""The part of the sandbox that runs inside WebAssembly, on CPython 3.14."""
