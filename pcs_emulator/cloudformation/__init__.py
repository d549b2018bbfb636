"""CloudFormation and Cloud Control: the template language, the stack engine and the providers that both share."""
