"""What lessons build with, on top of the runtime."""
