"""What runs the guest: the project's own interpreter, or CPython in WebAssembly."""
