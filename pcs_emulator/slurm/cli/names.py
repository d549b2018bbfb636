"""The commands that there are. Each has a module or a package of its name beside this."""

SLURM_PROGRAMS = ("sacct", "sacctmgr", "sbatch", "scancel", "scontrol", "sinfo", "squeue", "srun", "sshare")
