"""Slurm's error numbers, with the text that it gives for each."""

from enum import Enum


class Code(Enum):
    NONE = 0, "No error"
    TRY_AGAIN = 11, "Resource temporarily unavailable"
    AUTHENTICATION = 1007, "Protocol authentication error"
    CONTROLLER = 1800, "Unable to contact slurm controller (connect failure)"
    PARTITION = 2000, "Invalid partition name specified"
    NO_PARTITION = 2001, "No partition specified or system default partition"
    DENIED = 2002, "Access/permission denied"
    TOO_MANY_CPUS = 2004, "More processors requested than permitted"
    NODE_COUNT = 2006, "Node count specification invalid"
    TOO_MANY_JOBS = 2007, "MaxJobCount limit reached"
    NO_SCRIPT = 2009, "Job script not specified"
    USER = 2010, "Invalid user id"
    NODE_CONFIGURATION = 2014, "Requested node configuration is not available"
    JOB_ID = 2017, "Invalid job id specified"
    NODE_NAME = 2018, "Invalid node name specified"
    WRITING_ENVIRONMENT = 2019, "I/O error writing script/environment to file"
    NOT_NOW = 2020, "Job can not be altered now, try again later"
    COMPLETED = 2021, "Job/step already completing or completed"
    PENDING = 2024, "Job is pending execution"
    FEATURE = 2029, "Invalid feature specification"
    NOT_SUPPORTED = 2036, "Requested operation not supported on this system"
    DISABLED = 2037, "Requested operation is presently disabled"
    DEPENDENCY = 2038, "Job dependency problem"
    BATCH_ONLY = 2039, "Only batch jobs are accepted or processed"
    ACCOUNT = 2045, "Invalid account or account/partition combination specified"
    LICENSE = 2048, "Invalid license specification"
    TIME_LIMIT = 2051, "Requested time limit is invalid (missing or exceeds some limit)"
    RESERVATION = 2053, "Requested reservation is invalid"
    NO_DIRECTORY = 2063, "Job cannot be submitted without the current working directory specified."
    QOS = 2066, "Invalid qos specification"
    CIRCULAR_DEPENDENCY = 2071, "Circular job dependency"
    GRES = 2072, "Invalid generic resource (gres) specification"
    NOT_PENDING = 2073, "Job is no longer pending execution"
    ARRAY = 2081, "Invalid job array specification"
    FINISHED = 2084, "Job has already finished"
    TRES = 2115, "Invalid Trackable RESource (TRES) specification"
    NICE = 2123, "Invalid --nice value"
    NO_ENVIRONMENT = 2127, "Environment is missing in job"
    NO_FILTER = 2173, "Invalid signal jobs request, at least one job id or filter is required."
    NODE_TRANSITION = 2180, "Invalid node state transition"
    NOBODY = 6010, "Rejecting authentication of user nobody or group nobody"
    DATABASE = 7000, "Unable to connect to database"
    JOBS_ACTIVE = 7001, "Job(s) active, cancel job(s) before remove"
    QUERY = 9000, "Query empty or not RFC7320 compliant"
    PATH = 9200, "Unable to resolve path"
    CONVERSION = 9202, "Unable to convert Data type"
    FLAG = 9207, "Data parser unable to parse invalid flag"
    NOT_A_LIST = 9208, "Data parser expected a list"
    NOT_AN_OBJECT = 9209, "Data parser expected a dictionary or object"

    def __init__(self, number: int, text: str) -> None:
        self.number = number
        self.text = text


class SlurmError(Exception):
    """Without a `description` and a `source`, those of the request that met it are shown."""

    def __init__(self, code: Code, description: str = "", source: str = "") -> None:
        super().__init__(f"{code.text} ({code.number}){': ' if description else ''}{description}")
        self.code = code
        self.description = description
        self.source = source
