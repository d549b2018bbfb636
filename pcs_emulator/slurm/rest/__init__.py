"""slurmrestd: reads requests for the controller and the database, and renders their answers."""
