"""The CloudFormation and Cloud Control APIs on the wire."""
