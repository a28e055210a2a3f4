"""GGUF files with real models' shapes and types, and random weights."""
