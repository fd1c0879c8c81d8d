"""A ladder's YAML file, read and checked."""
