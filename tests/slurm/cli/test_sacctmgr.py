import pytest


@pytest.fixture
def manage(site):
    """Root's sacctmgr. alice is in physics, her default, and in chem."""

    def manage(words):
        return site.sh(f"sacctmgr -inP {words}", user="root").splitlines()

    manage("add account physics,chem")
    manage("add user alice account=physics,chem")
    return manage


def test_adding_says_what_it_added_and_jobs_are_billed_to_it(site, manage):
    assert manage("create acct lab parent=physics desc='The lab' MaxJobs=5 MaxWall=1-0") == [
        " Adding Account(s)",
        "  lab",
        " Settings",
        "  Description     = the lab",
        "  Organization    = Parent/Account Name",
        " Associations =",
        "  C = demo       A = lab                 ",
        " Settings",
        "  MaxJobs       = 5",
        "  MaxWall       = 1-00:00:00",
        "  Parent        = physics",
    ]
    manage("add user bob defaultaccount=lab")
    assert manage("show assoc user=bob format=account,maxjobs,maxwall") == ["lab|5|1-00:00:00"]
    assert manage("show assoc tree account=lab format=account,user") == ["  lab|", "   lab|bob"]
    site.sh("sbatch -p compute --wrap true", user="bob")
    assert site.sh("sacct -nXP -j 1 -o account") == "lab\n"


def test_showing_and_shares(site, manage):
    assert site.sh("sacctmgr show user").splitlines() == [
        "      User   Def Acct     Admin ",
        "---------- ---------- --------- ",
        "     alice    physics      None ",
        "      root       root Administ+ ",
    ]
    assert manage("-s list user alice format=acc,qos") == ["chem|normal", "physics|normal"]
    assert manage("show account withassoc where user=alice name=chem format=account,user") == ["chem|alice"]
    assert manage("show cluster format=cluster,rpc") == ["demo|11264"]
    assert manage("show tres type=fs") == ["fs|disk|6"]
    manage("add user bob account=chem fairshare=3")
    assert site.sh("sshare -UnP -o account,rawshares,normshares").split() == ["chem|1|0.250000", "physics|1|1.000000"]


def test_qos_and_limits_are_changed_and_the_rest_api_sees_them(site, manage):
    manage("add qos high priority=10 flags=DenyOnLimit MaxTRESPU=cpu=8,mem=4G MaxJobs=2")
    manage("modify qos high set flags+=NoDecay MaxTRESPU=cpu=-1 preempt=normal")
    shown = manage("show qos high format=name,prio,flags,maxtrespu,maxjobspu,preempt,usagefactor")
    assert shown == ["high|10|DenyOnLimit,NoDecay|mem=4G|2|normal|1.000000"]
    assert site.call("GET", "qos/high", root="slurmdb")[1]["qos"][0]["flags"] == ["DENY_LIMIT", "NO_DECAY"]

    manage("modify user where name=alice account=chem set qos+=high grpcpus=4")
    assert manage("show assoc user=alice format=qos,grptres") == ["high,normal|cpu=4", "normal|"]
    assert manage("delete qos high") == [" Deleting QOS(s)...", "  high"]
    assert manage("show assoc user=alice format=qos") == ["normal", "normal"]


def test_deleting_spares_a_default_account_and_takes_a_user_with_the_last(site, manage):
    assert "default account" in site.run("sacctmgr -i delete account physics", user="root").stderr
    manage("modify user alice set defaultaccount=chem")
    assert manage("delete account physics") == [" Deleting accounts...", "  physics"]
    manage("add user alice wckey=one,two")
    manage("remove user alice wckey=two")
    assert manage("show wckey") == ["one|demo|alice"]
    assert manage("delete user alice account=chem")[-2:] == [" Deleting users (No Associations)...", "  alice"]
    assert manage("show user format=user") == ["root"]


def test_what_is_unconfirmed_or_refused_changes_nothing(site, manage):
    def everything():
        return [manage(f"show {entity}") for entity in ("account", "assoc", "qos", "user")]

    before = everything()
    for words in ("add account new", "delete user alice", "modify qos normal set priority=3"):
        assert site.sh(f"sacctmgr {words}", user="root").endswith("(N/y): timeout\n Changes Discarded\n")
    assert "Only admins" in site.run("sacctmgr -i add account mine").stderr
    assert "permission denied" in site.run("sacctmgr -i delete user alice").stderr
    refusals = {
        "add account chem": "Already existing account chem",
        "add account new qos=nope": "Invalid qos",
        "add account new maxjobs=many": "Invalid value for MaxJobs",
        "add account new colour=red": "Unknown option: colour=red",
        "add user bob account=nope": "No account nope",
        "add coordinator account=chem names=alice": "does not have the command add coordinators",
        "modify account chem set parent=chem": "circle",
        "modify user alice set defaultaccount=root": "aren't associated",
        "modify user nobody set maxjobs=1": "Nothing modified",
        "delete user": "No conditions",
        "delete user name=": "Nothing deleted",
        "delete user alice,root": "permission denied",
        "delete account chem,root": "not allowed to remove the root account",
        "-r delete user alice": "readonly",
        "show user format=bogus": "Unknown field 'bogus'",
    }
    for words, complaint in refusals.items():
        done = site.run(f"sacctmgr -i {words}", user="root")
        assert done.exit_code == 1, words
        assert complaint in done.stdout + done.stderr
    assert everything() == before


@pytest.mark.parametrize(
    ("answer", "is_kept"), [("y", True), ("Yes", True), ("n", False), ("no way", False), ("", False)]
)
def test_the_answer_is_read_from_the_standard_input(site, manage, answer, is_kept):
    said = site.sh(f"echo '{answer}' | sacctmgr add account new", user="root")
    assert ("Changes Discarded" not in said) is is_kept
    assert manage("show account new format=account") == ["new"] * is_kept
    assert "a question" not in str(site.emulator.unchecked())


def test_each_question_needs_an_answer_and_one_without_is_listed(site, manage):
    assert "Changes Discarded" in site.sh("echo y | sacctmgr modify qos set description=new", user="root")
    assert "a question of sacctmgr" in str(site.emulator.unchecked())
    site.sh("sacctmgr modify qos set description=new", user="root", stdin="y\ny\n")
    assert manage("show qos format=description") == ["new"]


def test_settings_without_effect_are_listed(site, manage):
    manage("add qos high flags=NoDecay preempt=normal")
    manage("modify qos high set preemptmode=cancel")
    manage("modify account chem set shares=5")
    for keyword in ("FairShare", "Flags", "Preempt", "PreemptMode"):
        assert f"{keyword} of sacctmgr" in str(site.emulator.unchecked())


def test_a_user_chooses_her_own_defaults_and_nothing_else(site, manage):
    manage("add user bob account=physics,chem")
    manage("add user alice wckey=one,two")
    site.sh("sacctmgr -i modify user alice set defaultaccount=chem defaultwckey=two")
    for words in (
        "bob set defaultaccount=chem",
        "alice set adminlevel=admin",
        "alice set defaultaccount=chem maxjobs=9",
    ):
        assert "permission denied" in site.run(f"sacctmgr -i modify user {words}").stderr
    for default in ({"account": "root"}, {"wckey": "three"}):
        assert site.call("POST", "users", {"users": [{"name": "alice", "default": default}]}, root="slurmdb")[0] != 200
    assert manage("show user alice,bob format=defaultaccount,defaultwckey") == ["chem|two", "physics|"]


def test_a_remote_license_from_its_addition_to_its_removal(site, manage):
    def submit(licenses):
        return site.run(f"sbatch -p compute -L {licenses} --wrap 'sleep 100000'").stderr

    manage("add resource name=Ansys server=flex servertype=flexlm type=license count=10 cluster=demo allowed=50")
    site.sh("sudo -u slurm sacctmgr -i modify resource name=ansys server=flex set count=40", user="root")
    assert manage("show resource withclusters") == ["ansys|flex|License|40|0|50%|flexlm|demo|50%|"]
    assert "Invalid license" in submit("ansys@flex:21")
    assert submit("ansys@flex:3") == ""
    site.emulator.advance(600)
    assert "Total=20 Used=3 Free=17 Reserved=0 Remote=yes" in site.sh("scontrol show lic ansys@flex")
    (shown,) = site.call("GET", "licenses")[1]["licenses"]
    assert shown == {"LicenseName": "ansys@flex", "Total": 20, "Used": 3, "Free": 17, "Remote": True}

    manage("modify resource ansys set flags=absolute allowed=7")
    assert "Total=7 " in site.sh("scontrol show lic")
    manage("delete resource ansys cluster=demo")
    assert site.sh("scontrol show lic") == "No licenses configured in Slurm.\n"
    assert "Invalid license" in submit("ansys@flex")
    assert manage("delete resource where server=flex") == [" Deleting resource(s)...", "  ansys@flex"]
    assert manage("show resource") == []


def test_a_resource_that_is_refused_changes_nothing(site, manage):
    manage("add resource old count=5 percentallowed=100")
    refusals = {
        "add resource old count=9": "Nothing new added",
        "add resource new": "resource count",
        "add resource new count=many": "Invalid value for Count",
        "add resource new count=5 allowed=101": "more than 100%",
        "add resource new count=5 cluster=demo": "Allowed=",
        "add resource new count=5 cluster=other allowed=5": "doesn't exist",
        "add resource new count=5 type=disk": "Unknown resource type",
        "modify resource old set flags=absolute": "more than 100%",
        "modify resource old set lastconsumed=1": "does not have the option LastConsumed",
        "modify resource old server=other set count=1": "Nothing modified",
        "delete resource": "No conditions",
    }
    for words, complaint in refusals.items():
        done = site.run(f"sacctmgr -i {words}", user="root")
        assert done.exit_code == 1, words
        assert complaint in done.stdout + done.stderr
    for words in ("add resource new count=1", "modify resource old set count=1", "delete resource old"):
        assert "permission denied" in site.run(f"sacctmgr -i {words}").stderr
    site.sh("sacctmgr delete resource old", user="root")
    assert manage("show resource format=name,server,count") == ["old|slurmdb|5"]
