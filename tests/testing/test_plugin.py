import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

CREATE = """
import pytest

def create(emulator):
    ids = emulator.prerequisites()
    networking = {"subnetIds": [ids.subnet_id], "securityGroupIds": [ids.security_group_id]}
    pcs = emulator.client()
    pcs.create_cluster(clusterName="demo", scheduler={"type": "SLURM", "version": "25.11"}, size="SMALL",
                       networking=networking)
"""


def test_a_run_without_the_fixtures_imports_nothing_heavy(pytester):
    pytester.makepyfile("""
        import sys
        def test_it():
            assert "pcs_emulator.testing.plugin" in sys.modules
            assert not {"flask", "pydantic", "boto3", "botocore", "moto", "freezegun"} & sys.modules.keys()
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


@pytest.mark.parametrize("options", [[], ["-n", "2"]], ids=["one process", "xdist"])
def test_each_test_gets_a_clean_emulator_with_its_markers_settings(pytester, options):
    pytester.makepyfile(
        CREATE
        + """
pytestmark = pytest.mark.pcs(timing="manual", seed=1)

@pytest.mark.parametrize("repeat", range(4))
@pytest.mark.pcs(seed=2)
def test_marked(pcs_emulator, pcs_client, repeat):
    create(pcs_emulator)
    assert (pcs_emulator.configure()["timing"], pcs_emulator.configure()["seed"]) == ("manual", 2)
"""
    )
    pytester.runpytest_subprocess("--strict-markers", "-W", "error", *options).assert_outcomes(passed=4)


def test_a_failure_report_shows_the_last_calls_and_why(pytester):
    pytester.makepyfile(CREATE + "def test_twice(pcs_emulator):\n    create(pcs_emulator), create(pcs_emulator)")
    pytester.runpytest_subprocess().stdout.fnmatch_lines(
        ["*Last PCS calls*", "CreateCluster demo OK", "CreateCluster demo ConflictException A cluster with the name*"]
    )


def test_a_wrong_marker_is_an_error_that_names_the_choices(pytester):
    pytester.makepyfile("import pytest\n@pytest.mark.pcs(timng='manual')\ndef test_it(pcs_client): pass")
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*Unknown setting 'timng'. Choose from: timing*"])


@pytest.fixture
def users_own_configuration(monkeypatch):
    monkeypatch.setenv("AWS_PROFILE", "production")
    monkeypatch.setenv("AWS_ENDPOINT_URL_PCS", "http://127.0.0.1:1")
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:1")
    monkeypatch.delenv("no_proxy", raising=False)


def test_unchanged_code_and_subprocesses_reach_the_emulator(users_own_configuration, pcs_emulator):
    import boto3

    assert "AWS_PROFILE" not in os.environ
    boto3.client("pcs").list_clusters()
    subprocess.run([sys.executable, "-c", "import boto3; boto3.client('pcs').list_clusters()"], check=True)
    assert [call.operation for call in pcs_emulator.calls()] == ["ListClusters"] * 2


def test_the_package_is_marked_as_typed():
    import pcs_emulator

    assert Path(pcs_emulator.__file__).with_name("py.typed").exists()


NETWORK = 'prerequisites(subnet_id="subnet-0123abcd", security_group_id="sg-0123abcd")'
ONE_CREATION = """pcs.create_cluster(clusterName="demo", size="SMALL", scheduler={"type": "SLURM", "version": "25.11"},
    networking={"subnetIds": ["subnet-0123abcd"], "securityGroupIds": ["sg-0123abcd"]})""".replace("\n", "")
FAILING = f"""
    pcs = boto3.client("pcs")
    emulator.fail_next("CreateCluster", "NoCapacity", "Sold out.")
    emulator.{NETWORK}
    {ONE_CREATION}
    emulator.settle()
    for _ in range(30):
        pcs.get_cluster(clusterIdentifier="demo")
    boto3.client("ssm").get_parameter(Name="absent")
"""


def test_a_report_collapses_polling_and_shows_the_cause_under_the_fixture_and_the_mock(pytester):
    under_the_mock = FAILING.replace("\n", "\n    ")
    pytester.makepyfile(
        "import boto3\nfrom pcs_emulator import mock_pcs\ndef test_a(pcs_emulator):\n    emulator = "
        f"pcs_emulator{FAILING}\n"
        f"def test_b():\n    with mock_pcs() as emulator:{under_the_mock}"
    )
    lines = [
        "GetCluster demo OK (30 times)",
        "ssm:GetParameter ParameterNotFound*",
        "Cluster demo CREATE_FAILED NoCapacity: Sold out.",
    ]
    pytester.runpytest_subprocess().stdout.fnmatch_lines(lines * 2)


def test_a_class_shares_its_emulator_and_the_next_test_gets_a_clean_one(pytester):
    pytester.makepyfile(f"""
        import pytest

        class TestShared:
            @pytest.fixture(scope="class", autouse=True)
            def cluster(self, pcs_emulator_class):
                pcs = pcs_emulator_class.client()
                pcs_emulator_class.{NETWORK}
                {ONE_CREATION}

            @pytest.mark.pcs(enforce_eol=True)
            def test_a(self, pcs_emulator, pcs_client):
                assert pcs_emulator.configure()["enforce_eol"] and pcs_client.list_clusters()["clusters"]

            def test_b(self, pcs_emulator, pcs_client):
                assert not pcs_emulator.configure()["enforce_eol"] and pcs_client.list_clusters()["clusters"]

        def test_c(pcs_client):
            assert not pcs_client.list_clusters()["clusters"]
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=3)


def test_a_reset_keeps_the_markers_settings(pytester):
    pytester.makepyfile("""
        import pytest
        from pcs_emulator import Emulator, mock_pcs

        def after_resets(emulator):
            seen = []
            for handle in (emulator, Emulator.connect(emulator.endpoint_url)):
                handle.configure(seed=99, enforce_eol=True)
                handle.reset()
                settings = emulator.configure()
                seen.append((settings["seed"], settings["timing"], settings["enforce_eol"]))
            assert seen[0] == seen[1]
            return seen[0]

        @pytest.mark.pcs(seed=1)
        def test_alone(pcs_emulator, pcs_virtual_time):
            assert after_resets(pcs_emulator) == (1, "realistic", False)

        @pytest.mark.pcs(seed=2)
        class TestShared:
            @pytest.mark.pcs(timing="manual")
            def test_with_its_own(self, pcs_emulator_class, pcs_emulator):
                assert pcs_emulator is pcs_emulator_class
                assert after_resets(pcs_emulator) == (2, "manual", False)

            def test_with_the_classs(self, pcs_emulator_class):
                assert after_resets(pcs_emulator_class) == (2, "fast", False)

        @pytest.fixture
        def mocked():
            with mock_pcs(timing="instant"):
                yield

        @pytest.mark.pcs(seed=3)
        def test_inside_a_mock(mocked, pcs_emulator):
            assert after_resets(pcs_emulator) == (3, "instant", False)

        def test_unmarked(pcs_emulator):
            assert after_resets(pcs_emulator) == (None, "fast", False)
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=5)


def test_a_modules_emulator_outlives_the_class_inside_which_it_began(pytester):
    pytester.makepyfile(
        CREATE
        + """
import os

class TestFirst:
    def test_a(self, pcs_emulator_class):
        create(pcs_emulator_class)

    def test_b(self, pcs_emulator_module):
        pass

def test_c(pcs_emulator, pcs_client):
    assert os.environ["AWS_ENDPOINT_URL"] == pcs_emulator.endpoint_url
    assert pcs_client.list_clusters()["clusters"]
"""
    )
    pytester.runpytest_subprocess().assert_outcomes(passed=3)


def test_the_runs_least_policy_outlasts_resets_and_an_emulators_own_does_not(pytester):
    pytester.makepyfile("""
        import socket
        import boto3
        from pcs_emulator import Emulator, mock_pcs

        def test_a_fixture(pcs_emulator, pcs_client):
            pcs_client.list_clusters()
            Emulator.connect(pcs_emulator.endpoint_url).reset()
            assert pcs_emulator.least_policy()["Statement"] == []

        def test_a_mock():
            with mock_pcs() as emulator:
                boto3.client("sqs").list_queues()
                emulator.reset()
                assert emulator.least_policy()["Statement"] == []

        def test_a_mock_that_is_never_stopped(monkeypatch):
            monkeypatch.setattr(socket, "getaddrinfo", None)  # If the mock had ended, the call could not leave.
            mock_pcs().start()
            boto3.client("sns").list_topics()
    """)
    pytester.runpytest_subprocess("--pcs-least-policy", "policy.json").assert_outcomes(passed=3)
    [statement] = json.loads((pytester.path / "policy.json").read_text())["Statement"]
    assert statement["Action"] == ["pcs:ListClusters", "sns:ListTopics", "sqs:ListQueues"]


def test_no_state_of_the_emulator_lets_a_report_abort_the_run(pytester):
    pytester.makepyfile("""
        import pytest
        from pcs_emulator import Emulator, mock_pcs

        def make_endless(emulator, monkeypatch):
            monkeypatch.setattr("pcs_emulator.kernel.timeline.MAX_STEPS", 100)
            with emulator._core as world:
                def again():
                    world.state.timeline.after(0, again)
                again()

        def test_at_the_step_limit(monkeypatch, pcs_emulator):
            make_endless(pcs_emulator, monkeypatch)
            assert False

        def test_a_mock_at_the_step_limit(monkeypatch):
            with mock_pcs() as emulator:
                make_endless(emulator, monkeypatch)
                assert False

        def test_stopped(pcs_emulator):
            pcs_emulator.stop()
            assert False

        def test_a_broken_section(pcs_client, monkeypatch):
            pcs_client.list_clusters()
            monkeypatch.setattr(Emulator, "state", lambda self: pytest.fail("Broken."))
            assert False

        def test_an_exception_that_has_every_attribute():
            class Odd(Exception):
                def __getattr__(self, name):
                    if name.startswith("_pcs"):
                        return 1
                    raise AttributeError(name)
            raise Odd

        def test_the_run_goes_on(pcs_client):
            assert pcs_client.list_clusters()["clusters"] == []
    """)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(failed=5, passed=1)
    at_the_limit = "This report could not be made. TooManySteps: *"
    broken = "This report could not be made. Failed: Broken."
    result.stdout.fnmatch_lines([at_the_limit, at_the_limit, "(none)", "ListClusters OK", broken])


def test_a_change_of_a_setting_lasts_as_long_as_the_marker_that_it_overrides(pytester):
    pytester.makepyfile("""
        import pytest

        class TestATestsMarker:
            @pytest.mark.pcs(timing="instant")
            def test_change(self, pcs_emulator_class, pcs_emulator):
                pcs_emulator.configure(timing="manual")

            def test_after(self, pcs_emulator_class):
                assert pcs_emulator_class.configure()["timing"] == "fast"

        @pytest.mark.pcs(timing="instant")
        class TestAClassesMarker:
            def test_change(self, pcs_emulator_class):
                pcs_emulator_class.configure(timing="manual")

            def test_between(self, pcs_emulator_class, pcs_emulator):
                assert pcs_emulator.configure()["timing"] == "instant"

            def test_after(self, pcs_emulator_class):
                assert pcs_emulator_class.configure()["timing"] == "manual"
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=5)
