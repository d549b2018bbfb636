"""The allow-lists of custom settings, and the rule for each value that has one.

AWS documents the lists, the version gates and the named choices. It also says that numbers, times and booleans are
checked, but not for which settings: those are assumed, from the Slurm manual, and only where it leaves no doubt.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Rule:
    """`pattern` is matched in full and without regard to case; `gates` are the first versions of single options."""

    pattern: str = r"(?s).*"
    expected: str = ""
    since: str = ""
    gates: dict[str, str] = field(default_factory=dict)


def _one_of(choices: str, since: str = "", gates: dict[str, str] | None = None) -> Rule:
    return Rule(choices.replace(" ", "|"), f"one of {', '.join(choices.split())}", since, gates or {})


def _some_of(choices: str, since: str = "", gates: dict[str, str] | None = None) -> Rule:
    option = f" *({choices.replace(' ', '|')}) *"
    expected = f"a comma-separated list of {', '.join(choices.split())}"
    return Rule(f"{option}(,{option})*", expected, since, gates or {})


def _all(names: str, rule: Rule) -> dict[str, Rule]:
    return dict.fromkeys(names.split(), rule)


TEXT = Rule()
NUMBER = Rule(r"\d{1,18}", "a whole number")
BOOLEAN = Rule("yes|no|true|false|up|down|1|0", "YES or NO")
TIME = Rule(
    r"(\d+-)?\d+(:\d+){0,2}|-1|unlimited|infinite|none",
    "a Slurm time such as 60, 12:00:00, 2-00:00:00 or UNLIMITED",
)
_SOCKETS = {"cr_socket": "25.11", "cr_socket_memory": "25.11"}
_SELECTORS = "CR_Core CR_Core_Memory CR_Socket CR_Socket_Memory"

CLUSTER = {
    **_all(
        """AccountingStorageTRES AccountingStoreFlags AuthAltParameters EnforcePartLimits Epilog HealthCheckProgram
        LaunchParameters Licenses OverTimeLimit PreemptMode PreemptParameters PreemptType PriorityFlags
        PriorityUsageResetPeriod PriorityWeightTRES PrivateData Prolog PrologFlags RequeueExit RequeueExitHold
        SlurmctldParameters TaskEpilog TaskPluginParam TaskProlog UnkillableStepProgram DefMemPerCPU""",
        TEXT,
    ),
    **_all(
        """FairShareDampeningFactor FirstJobId HealthCheckInterval KillWait MaxArraySize MinJobAge PriorityWeightAge
        PriorityWeightAssoc PriorityWeightFairshare PriorityWeightJobSize PriorityWeightPartition PriorityWeightQOS
        UnkillableStepTimeout""",
        NUMBER,
    ),
    **_all("PreemptExemptTime PriorityCalcPeriod PriorityDecayHalfLife PriorityMaxAge", TIME),
    **_all("JobRequeue PriorityFavorSmall TrackWCKey", BOOLEAN),
    "AccountingStorageEnforce": _some_of("associations limits qos safe nosteps nojobs"),
    "CliFilterParameters": Rule(gates={"cli_filter_lua_path": "25.11"}),
    "CliFilterPlugins": _one_of("cli_filter/lua", since="24.11"),
    "CommunicationParameters": Rule(gates={"enable_http": "25.11"}),
    "HealthCheckNodeState": Rule(gates={"start_only": "25.11", "reboot_only": "26.05"}),
    "MetricsType": Rule(since="25.11"),
    "SchedulerParameters": Rule(gates={"requeue_delay": "25.11"}),
    "SelectTypeParameters": _some_of(
        f"CR_CPU CR_CPU_Memory {_SELECTORS} CR_Memory CR_LLN CR_Pack_Nodes CR_ONE_TASK_PER_CORE "
        "CR_CORE_DEFAULT_DIST_BLOCK",
        gates=_SOCKETS,
    ),
    "SrunPortRange": Rule(r"\d{1,5}-\d{1,5}", "a range of ports such as 60001-63000"),
}

GROUP = {
    **_all("CpuSpecList Features Gres", TEXT),
    **_all("MemSpecLimit RealMemory Weight", NUMBER),
    "Parameters": _some_of("numa_node_as_socket l3cache_as_socket", since="25.11"),
    "Sockets": Rule(r"[1-9]\d{0,8}", "a whole number above 0", since="25.11"),
}

QUEUE = {
    **_all(
        """AllowAccounts AllowQos DenyAccounts DenyQos Exclusive OverSubscribe OverTimeLimit PreemptMode QOS
        TRESBillingWeights""",
        TEXT,
    ),
    **_all("GraceTime PriorityJobFactor PriorityTier", NUMBER),
    **_all("DefaultTime MaxTime", TIME),
    **_all("Default ExclusiveUser PowerDownOnIdle", BOOLEAN),
    "SelectTypeParameters": _one_of(_SELECTORS, gates=_SOCKETS),
    "Topology": _one_of("network-tree flat", since="26.05"),
}

SLURMDBD = {
    **_all(
        """DefaultQOS MaxQueryTimeRange Parameters PrivateData PurgeEventAfter PurgeJobAfter PurgeJobEnvAfter
        PurgeJobScriptAfter PurgeResvAfter PurgeStepAfter PurgeSuspendAfter PurgeTXNAfter PurgeUsageAfter""",
        TEXT,
    ),
    **_all("AllowNoDefAcct AllResourcesAbsolute TrackWCKey", BOOLEAN),
    "CommitDelay": NUMBER,
}

CGROUP = {
    **_all("AllowedRAMSpace AllowedSwapSpace MaxRAMPercent MaxSwapPercent MinRAMSpace", TEXT),
    **_all(
        "ConstrainCores ConstrainDevices ConstrainRAMSpace ConstrainSwapSpace IgnoreSystemd SignalChildrenProcesses",
        BOOLEAN,
    ),
}

GRES = {**_all("Name Type Count Cores Links Flags File MultipleFiles", TEXT), "AutoDetect": Rule(since="25.11")}
