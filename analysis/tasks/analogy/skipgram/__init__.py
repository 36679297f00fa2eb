"""The paper's sweeps over skip-gram settings."""
