"""Receivers of a cluster's reports."""

import http.server
import json
import queue
import threading
from contextlib import contextmanager

ARN = "arn:aws:{}:us-east-1:123456789012:{}"


class Inbox:
    """A queue, and a topic that passes its messages on to it unchanged."""

    def __init__(self, emulator, name="inbox"):
        self._sqs = emulator.client("sqs")
        self.url = self._sqs.create_queue(QueueName=name)["QueueUrl"]
        self.arn = ARN.format("sqs", name)
        sns = emulator.client("sns")
        self.topic = sns.create_topic(Name=name)["TopicArn"]
        sns.subscribe(TopicArn=self.topic, Protocol="sqs", Endpoint=self.arn, Attributes={"RawMessageDelivery": "true"})

    def texts(self):
        bodies = []
        while messages := self._sqs.receive_message(QueueUrl=self.url, MaxNumberOfMessages=10).get("Messages"):
            bodies += [message["Body"] for message in messages]
        return bodies

    def messages(self):
        return [json.loads(text) for text in self.texts()]


def add_rule(emulator, pattern, *targets):
    """A target is an ARN, or its members."""
    listed = [{"Arn": target} if isinstance(target, str) else target for target in targets]
    events = emulator.client("events")
    events.put_rule(Name="all", EventPattern=json.dumps(pattern))
    events.put_targets(Rule="all", Targets=[{"Id": f"t{number}"} | target for number, target in enumerate(listed)])


@contextmanager
def subscriber(emulator, react=lambda: None):
    """A topic's ARN, and the messages that its HTTP subscriber on loopback has been sent."""
    heard = queue.SimpleQueue()

    class Hook(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            heard.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            react()
            self.send_response(200)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Hook) as hook:
        threading.Thread(target=hook.serve_forever, args=[0.01], daemon=True).start()
        sns = emulator.client("sns")
        topic = sns.create_topic(Name="hook")["TopicArn"]
        sns.subscribe(TopicArn=topic, Protocol="http", Endpoint=f"http://127.0.0.1:{hook.server_port}/")
        try:
            yield topic, heard
        finally:
            sns.delete_topic(TopicArn=topic)
            hook.shutdown()
