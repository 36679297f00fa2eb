"""A model whose answers come from a sweep."""

from models.base import Model
from models.sweeps.runner import Sweep, Tables, run_sweep
from models.sweeps.workers import LocalWorkers, Workers


class SweptModel(Model):
    workers: Workers = LocalWorkers()

    def run(self, sweep: Sweep) -> Tables:
        return run_sweep(sweep, self.sweep_folder, self.workers)
