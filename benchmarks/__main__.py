"""Prints a Markdown table. Needs Linux, the `test` extra and `wrk`."""

import argparse
import os
import platform
from functools import partial
from pathlib import Path

from benchmarks import first_use, growth, in_process, job_growth, jobs, login_node, over_http, report_growth, servers

GROUPS = (
    over_http.start_up,
    first_use.first_cluster,
    over_http.calls,
    over_http.enforcement,
    over_http.without_strict,
    in_process.fixtures,
    in_process.mocked,
    growth.many_clusters,
    growth.churn,
    growth.resets,
    growth.clusters_in_a_stack,
    growth.large_things,
    jobs.rest_api,
    jobs.scheduling,
    job_growth.ten_times_the_jobs,
    report_growth.ten_times_the_reports,
    login_node.commands,
    login_node.sleeping_jobs,
)


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def main():
    groups = {group.__name__: group for group in GROUPS}
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", action="append", choices=[*groups, "getting_started"])
    parser.add_argument("--recipes", type=Path, help="a checkout of aws-samples/aws-hpc-recipes, for getting_started")
    options = parser.parse_args()
    if options.recipes:
        groups["getting_started"] = partial(growth.getting_started, options.recipes)
    elif "getting_started" in (options.only or []):
        parser.error("getting_started needs --recipes")
    print(
        f"Python {platform.python_version()}, {os.cpu_count()} {platform.machine()} cores, {servers.install_rivals()}\n"
    )
    print("| Work | Measured | Beside it (our figure over theirs) |\n|---|---|---|")
    for name in options.only or groups:
        for title, figures in groups[name]():
            (label, ours), *others = figures.items()
            beside = "; ".join(f"{other} {figure(theirs)} ({ours / theirs:.2f})" for other, theirs in others)
            print(f"| {title} | {figure(ours)}{f' ({label})' * (label != 'pcs-emulator')} | {beside} |", flush=True)


if __name__ == "__main__":
    main()
