"""JSON grammars, and the compiler that makes them from definitions."""
