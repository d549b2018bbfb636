"""Each module adds its paths to the table when it is imported."""

from pcs_emulator.slurm.rest.routes import accounts, associations, cluster, history, jobs, nodes, qos, users, wckeys

__all__ = ["accounts", "associations", "cluster", "history", "jobs", "nodes", "qos", "users", "wckeys"]
