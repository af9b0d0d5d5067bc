"""The base spider and its three presets."""
