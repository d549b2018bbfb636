"""The names of Slurm's requests in the log and for injected errors: its OpenAPI ids, without the version."""

SLURM_OPERATIONS = """
    delete_job delete_jobs delete_node get_diag get_job get_jobs get_jobs_state get_licenses get_node get_nodes
    get_openapi get_partition get_partitions get_ping get_reconfigure get_reservation get_reservations get_resources
    get_shares post_job post_job_submit post_node post_nodes slurmdb_delete_account slurmdb_delete_association
    slurmdb_delete_associations slurmdb_delete_single_qos slurmdb_delete_user slurmdb_delete_wckey slurmdb_get_account
    slurmdb_get_accounts slurmdb_get_association slurmdb_get_associations slurmdb_get_clusters slurmdb_get_job
    slurmdb_get_jobs slurmdb_get_ping slurmdb_get_qos slurmdb_get_single_qos slurmdb_get_tres slurmdb_get_user
    slurmdb_get_users slurmdb_get_wckey slurmdb_get_wckeys slurmdb_post_accounts slurmdb_post_accounts_association
    slurmdb_post_associations slurmdb_post_qos slurmdb_post_users slurmdb_post_users_association slurmdb_post_wckeys
""".split()  # noqa: SIM905
