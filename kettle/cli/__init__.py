"""The commands for whoever runs an agent. They need no lessons, so every project has them."""
