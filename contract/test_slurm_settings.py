import pytest
from pytest import mark

from contract.target import refused, settings

A100 = {"Name": "gpu", "Type": "a100", "File": "/dev/nvidia[0-7]"}


def custom(**values):
    return {"slurmConfiguration": {"slurmCustomSettings": settings(**values)}}


def gres(setting, *records):
    slurm = {"gresCustomSettings": list(records), "slurmCustomSettings": settings(Gres=setting) if setting else []}
    return {"slurmConfiguration": slurm}


def start(make, kind, version, members):
    if kind == "cluster":
        return lambda: make.start_cluster(version, **members)
    cluster = make.cluster(version)
    return lambda: getattr(make, f"start_{kind}")(cluster, **members)


def case(rule, *values, level="documented"):
    return pytest.param(*values, id=rule, marks=getattr(mark, level))


@mark.parametrize(
    ("kind", "members", "text"),
    [
        case("a cluster setting off its list", "cluster", custom(Weight="1"), "Weight"),
        case("a group setting off its list", "group", custom(MaxTime="1"), "MaxTime"),
        case("a queue setting off its list", "queue", custom(Prolog="/x"), "Prolog"),
        case(
            "a slurmdbd setting off its list",
            "cluster",
            {"slurmConfiguration": {"slurmdbdCustomSettings": settings(DbdPort="1")}},
            "DbdPort",
        ),
        case(
            "a cgroup setting off its list",
            "cluster",
            {"slurmConfiguration": {"cgroupCustomSettings": settings(Prolog="1")}},
            "Prolog",
        ),
        case("a GRES key off its list", "group", gres(None, A100 | {"NodeName": "n"}), "NodeName"),
        case(
            "AccountingStorageEnforce without accounting",
            "cluster",
            custom(AccountingStorageEnforce="qos"),
            "accounting",
        ),
        case(
            "an unknown AccountingStorageEnforce option",
            "cluster",
            custom(AccountingStorageEnforce="qos,most"),
            "nojobs",
        ),
        case("another CLI filter than lua", "cluster", custom(CliFilterPlugins="cli_filter/syslog"), "cli_filter/lua"),
        case(
            "REBOOT_ONLY beside another state",
            "cluster",
            custom(HealthCheckNodeState="IDLE,REBOOT_ONLY"),
            "REBOOT_ONLY",
        ),
        case("MaxArraySize above the size's jobs", "cluster", custom(MaxArraySize="257"), "256"),
        case("MinJobAge below 5", "cluster", custom(MinJobAge="4"), "at least 5"),
        case(
            "enable_stepmgr without Contain",
            "cluster",
            custom(SlurmctldParameters="enable_stepmgr", PrologFlags="X11"),
            "Contain",
        ),
        case("an unknown node parameter", "group", custom(Parameters="fast"), "numa_node_as_socket"),
        case("l3cache_as_socket without Sockets", "group", custom(Parameters="l3cache_as_socket"), "Sockets"),
        case("Sockets that do not divide the cores", "group", custom(Sockets="3"), "2 cores"),
        case("CR_CPU on a queue", "queue", custom(SelectTypeParameters="CR_CPU"), "CR_Core"),
        case("an unknown topology", "queue", custom(Topology="ring"), "network-tree"),
        case("a time that is none", "queue", custom(MaxTime="soon"), "Slurm time", level="assumed"),
        case("a boolean that is none", "queue", custom(Default="maybe"), "YES or NO", level="assumed"),
        case("a number that is none", "group", custom(Weight="heavy"), "whole number", level="assumed"),
        case("a GRES record with no name or detection", "group", gres(None, {"AutoDetect": "off"}), "needs a Name"),
        case("a GPU record with no file", "group", gres(None, {"Name": "gpu"}), "needs File"),
        case("Gres with no record, even for 0 GPUs", "group", gres("gpu:0"), "no record"),
        case("Gres above the declared count", "group", gres("gpu:a100:9", A100), "declare 8"),
        case("Gres above the count in several entries", "group", gres("gpu:a100:5,gpu:4", A100), "declare 8"),
        case("Gres of an undeclared GPU type", "group", gres("gpu:h100:1", A100), "h100"),
    ],
)
def test_custom_settings_are_refused_for(make, kind, members, text):
    error = refused("ValidationException", start(make, kind, "26.05", members))
    assert text in error["message"]
    assert error["fieldList"][0]["name"].startswith("slurmConfiguration.")


@mark.parametrize(
    ("kind", "members"),
    [
        case("names in any case", "queue", custom(allowqos="high", MAXTIME="UNLIMITED"), level="assumed"),
        case("an empty list at creation", "cluster", custom(), level="assumed"),
        case("values at their bounds", "cluster", custom(MaxArraySize="256", MinJobAge="5")),
        case("enable_stepmgr with no PrologFlags", "cluster", custom(SlurmctldParameters="enable_stepmgr")),
        case("Gres up to the declared count", "group", gres("gpu:a100:8", A100)),
        case("Gres over several GPU records", "group", gres("gpu:11", A100, {"Name": "gpu", "File": "/dev/g[0-1,5]"})),
        case("any GPU with AutoDetect", "group", gres("gpu:h100:64", {"AutoDetect": "nvml"})),
        case("any type on a record with none", "group", gres("gpu:h100:1", {"Name": "gpu", "File": "/dev/nvidia0"})),
        case("any count of mps", "group", gres("mps:800", {"Name": "mps", "Count": "100"})),
        case("a count with a suffix", "group", gres("disk:2048", {"Name": "disk", "Count": "2K"}), level="assumed"),
        case("a record with no Gres entry", "group", gres(None, A100)),
    ],
)
def test_custom_settings_are_accepted_with(make, kind, members):
    assert make.settled(start(make, kind, "26.05", members)())["status"] == "ACTIVE"


@mark.parametrize(
    ("kind", "before", "since", "members"),
    [
        case(
            "accounting, 24.11",
            "cluster",
            "24.05",
            "24.11",
            {"slurmConfiguration": {"accounting": {"mode": "STANDARD"}}},
        ),
        case("CLI filters, 24.11", "cluster", "24.05", "24.11", custom(CliFilterPlugins="cli_filter/lua")),
        case(
            "the REST API, 25.05",
            "cluster",
            "24.11",
            "25.05",
            {"slurmConfiguration": {"slurmRest": {"mode": "STANDARD"}}},
        ),
        case(
            "a group's idle time, 25.11",
            "group",
            "25.05",
            "25.11",
            {"slurmConfiguration": {"scaleDownIdleTimeInSeconds": 5}},
        ),
        case(
            "MetricsType, 25.11",
            "cluster",
            "25.05",
            "25.11",
            custom(MetricsType="metrics/openmetrics"),
            level="observed",
        ),
        case("enable_http, 25.11", "cluster", "25.05", "25.11", custom(CommunicationParameters="enable_http")),
        case("CR_Socket, 25.11", "cluster", "25.05", "25.11", custom(SelectTypeParameters="CR_Socket")),
        case("START_ONLY, 25.11", "cluster", "25.05", "25.11", custom(HealthCheckNodeState="START_ONLY")),
        case("requeue_delay, 25.11", "cluster", "25.05", "25.11", custom(SchedulerParameters="defer,requeue_delay=9")),
        case(
            "cli_filter_lua_path, 25.11",
            "cluster",
            "25.05",
            "25.11",
            custom(CliFilterParameters="cli_filter_lua_path=/f"),
        ),
        case("Sockets, 25.11", "group", "25.05", "25.11", custom(Sockets="2")),
        case("GRES AutoDetect, 25.11", "group", "25.05", "25.11", gres(None, {"AutoDetect": "nvml"})),
        case(
            "health checks, 26.05",
            "group",
            "25.11",
            "26.05",
            {"instanceHealthChecks": {"healthMonitoring": {"mode": "STANDARD"}}},
        ),
        case("Topology, 26.05", "queue", "25.11", "26.05", custom(Topology="flat")),
        case("REBOOT_ONLY, 26.05", "cluster", "25.11", "26.05", custom(HealthCheckNodeState="REBOOT_ONLY")),
    ],
)
def test_a_feature_needs_its_slurm_version(make, kind, before, since, members):
    error = refused("ValidationException", start(make, kind, before, members))
    assert f"is only supported for Slurm version {since} or later" in error["message"]
    assert start(make, kind, since, members)()["status"] == "CREATING"


@mark.documented
def test_job_submit_plugins_need_slurm_25_11(make, account):
    slurm = {"jobSubmitPlugins": [{"name": "policy", "type": "STARLARK", "scriptSource": account.script(b"")}]}
    assert refused("ValidationException", make.start_cluster, "25.05", slurmConfiguration=slurm)["message"] == (
        "slurmConfiguration parameter jobSubmitPlugins is only supported for Slurm version 25.11 or later."
    )
